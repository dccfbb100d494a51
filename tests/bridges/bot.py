"""A bridge on a real server, set up through the API, and its service's stand-in."""

import secrets
import sqlite3
from contextlib import closing
from itertools import count

from tests.bridges.loopback.base import BOT, PATIENCE_SECONDS, Group, Person, wait_for
from tests.bridges.loopback.discord import DiscordServer
from tests.bridges.loopback.onebot import OneBotClient
from tests.bridges.loopback.telegram import TelegramServer
from tests.data_template import DATABASE

STAND_INS = {each.name: each for each in (TelegramServer, OneBotClient, DiscordServer)}

_numbers = count(10_001)


def make_person(name="Ana", **details):
    return Person(next(_numbers), name, **details)


def make_group(name="The Tavern"):
    return Group(next(_numbers), name)


class Bot:
    """Marta, in an adventure of her own, on a bridge that answers anyone."""

    def __init__(self, server, service):
        self.server, self.service = server, service
        world = f"harbour-{secrets.token_hex(4)}"
        self.ask("POST", "/api/v1/worlds/", {"slug": world, "name": "Harbour"})
        persona = f"/api/game/v1/worlds/{world}/npcs/marta/persona"
        self.ask("PUT", persona, {"archetype": "innkeeper"})
        self.adventure = self.ask("POST", "/api/v1/adventures/", {"world": world})["id"]
        self.game = f"/api/game/v1/adventures/{self.adventure}/"

        bridge = {"service": service.name, "adventure": self.adventure, "npcs": ["marta"]}
        token = {"token": service.token} if service.token else {}
        made = self.ask("POST", "/api/v1/bridges/", bridge | token | {"open": True})
        self.url = f"/api/v1/bridges/{made['id']}/"
        if made["path"]:
            service.connect(server.url + made["path"], made["token"])

    def ask(self, method, path, body=None):
        answer = self.server.request(method, path, body, token=self.server.token)
        assert answer.status < 300, answer.text
        return answer.json() if answer.text else None

    def wait_until(self, state, seconds=PATIENCE_SECONDS):
        """Return the bridge, once it is in this state."""
        return wait_for(
            lambda: (bridge := self.ask("GET", self.url))["state"] == state and bridge, seconds
        )

    def talk(self, person, text, *, group=None, **details):
        """Say something to the bot, and return the first message of its answer."""
        place = group or person
        before = len(self.service.list_sent(place))
        mention = {"mention": BOT} if group else {}
        self.service.say(person, text, group=group, **mention | details)
        return wait_for(lambda: self.service.list_sent(place)[before:])[0]

    def query(self, sql, *values):
        """Read the database itself, which shows private chats too, and works after a kill."""
        path = self.server.data_dir / DATABASE
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute(sql, values).fetchall()

    def list_memories(self):
        """Return all that Marta remembers anyone saying."""
        rows = self.query(
            "SELECT text FROM memory_memory JOIN memory_mind ON memory_mind.id = mind_id "
            "WHERE adventure_id = ? AND valid AND player_id IS NOT NULL "
            "ORDER BY memory_memory.id",
            self.adventure.replace("-", ""),
        )
        return [text for (text,) in rows]

    def count_memories(self, words):
        return sum(words in text for text in self.list_memories())
