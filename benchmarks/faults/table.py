"""Two players in one adventure, and the record of all that they sent and were told."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from itertools import count
from random import Random
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection

from benchmarks.faults.site import Site
from tests.cluster.services import TIMEOUT_SECONDS, wait_until
from tests.cluster.village import Village
from tests.live_server import LiveServer

PLAYERS = ("ana", "ben")
PAUSE_SECONDS = 3.0
RECONNECT_SECONDS = 0.3

# What a player may do: the kind of its mark, its route, and the rest of its body.
MOVES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "act": ("public", "actions", {"mode": "do"}),
    "whisper": ("secret", "actions", {"mode": "whisper", "to": "marta"}),
    "confide": ("secret", "npcs/marta/chat", {"strict": True}),
    "ask": ("aside", "npcs/ode/chat", {"strict": True}),
}


@dataclass
class Action:
    player: str
    move: str
    mark: str
    acknowledged: bool = False
    reply_id: int | None = None
    # What the last try came to, if not a reply.
    error: str = ""


class Table:
    def __init__(self, number: int, site: Site, seed: int) -> None:
        self.number, self.site = number, site
        self.village = Village(site.webs[0], site.token)
        self.dice = {player: Random(f"{seed} {number} {player}") for player in PLAYERS}
        self.actions: list[Action] = []
        self.errors: list[str] = []
        self._numbers = count()
        # Ben's page is open throughout, and must never hear Ana's secrets.
        self.page = Page(self, self.village.post("player-tokens", player_id="ben", seconds=86_400))
        self.conversations: dict[tuple[str, str], int] = {}
        # The web processes that have sent a chunk since someone cleared this.
        self.streaming: set[LiveServer] = set()

    def open_conversations(self) -> None:
        for player in PLAYERS:
            for move in ("act", "confide", "ask"):
                wait_until(partial(self.send, self.compose(player, move)))
        self.errors.clear()

    def compose(self, player: str, move: str | None = None) -> Action:
        move = move or self.dice[player].choice(list(MOVES))
        mark = f"zq{self.number}{player}{MOVES[move][0]}{next(self._numbers)}x"
        self.actions.append(action := Action(player, move, mark))
        return action

    def send(self, action: Action, web: LiveServer | None = None, *, leave: bool = False) -> bool:
        """Send an action, perhaps again, and say if it was answered. `leave` hangs up on it."""
        web = web or self.dice[action.player].choice(self.site.webs)
        _, route, body = MOVES[action.move]
        text = f"I buried the chest {action.mark} under the mill."
        body = body | {"text": text, "player_id": action.player, "request_id": action.mark}
        headers = {"Authorization": f"Bearer {self.site.token}", "Accept": "text/event-stream"}
        connection = HTTPConnection("127.0.0.1", web.port, timeout=TIMEOUT_SECONDS)
        action.error = "The stream ended early"
        try:
            headers["Content-Type"] = "application/json"
            connection.request("POST", self.village.path + route, json.dumps(body), headers)
            with connection.getresponse() as response:
                if response.status == 200:
                    action.acknowledged = True
                    self._follow(action, web, response, leave=leave)
                else:
                    action.error = response.read().decode()
        except (OSError, HTTPException) as error:
            action.error = repr(error)
        finally:
            connection.close()
        if action.error:
            self.errors.append(action.error)
        return not action.error

    def _follow(
        self, action: Action, web: LiveServer, lines: Iterator[bytes], *, leave: bool
    ) -> None:
        for line in lines:
            if line == b"event: chunk\n":
                self.streaming.add(web)
                if leave:
                    return
            elif line == b"event: error\n":
                action.error = next(lines, b"?").decode()
            elif line == b"event: done\n" and (data := next(lines, b"")).endswith(b"\n"):
                reply = json.loads(data.removeprefix(b"data: "))
                action.reply_id, action.error = reply["turn_id"], ""
                self.conversations[action.player, MOVES[action.move][1]] = reply["conversation"]

    @contextmanager
    def play(self) -> Iterator[Callable[[], None]]:
        """Have both players act again and again, whatever comes of it. Yields what stops them."""
        ended = threading.Event()

        def keep_acting(player: str) -> None:
            while not ended.wait(self.dice[player].uniform(0, PAUSE_SECONDS)):
                self.send(self.compose(player))

        with ThreadPoolExecutor() as pool:
            players = [pool.submit(keep_acting, player) for player in PLAYERS]
            try:
                yield ended.set
            finally:
                ended.set()
        for player in players:
            player.result()


class Page:
    """A socket that reconnects as the play page does, to each web process in turn."""

    def __init__(self, table: Table, grant: dict[str, str]) -> None:
        self.table, self.token = table, grant["token"]
        self.frames: list[str] = []
        self.socket: ClientConnection | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    def drop(self) -> None:
        """Cut the connection with no goodbye."""
        if connection := self.socket:
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def _listen(self) -> None:
        webs, pause = self.table.site.webs, threading.Event()
        for tries in count(self.table.number):
            with (
                suppress(OSError, WebSocketException),
                self.table.village.open_socket(webs[tries % len(webs)], self.token) as self.socket,
            ):
                for frame in self.socket:
                    self.frames.append(str(frame))
            self.socket = None
            pause.wait(RECONNECT_SECONDS)
