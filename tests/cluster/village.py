"""Playing against real servers, over HTTP and sockets."""

import json
import re
import secrets
import threading
from contextlib import contextmanager

import httpx2
from websockets.sync.client import connect

from tests.cluster.services import TIMEOUT_SECONDS, wait_until
from tests.model_server import Reply

ASYNC = {"Prefer": "respond-async"}


def open_client(server, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(
        base_url=server.url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False
    )


def submit_form(browser, url, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(url).text)
    answer = browser.post(url, data=fields | {"csrfmiddlewaretoken": token[1]})
    assert answer.status_code == 302, answer.text


def create_owner(browser, link):
    password = "a long way round"
    submit_form(browser, link, username="ada", password1=password, password2=password)


def write_chat(speakers, messages):
    """Return a SillyTavern chat, every line of which has the word "bygone"."""
    lines = [{"user_name": "Ash", "character_name": "unused", "chat_metadata": {}}]
    for number in range(messages):
        name = f"Speaker {number // 2 % speakers}" if number % 2 else "Ash"
        text = f"In a bygone year the ferry made crossing number {number}."
        lines.append({"name": name, "is_user": name == "Ash", "mes": text})
    return "\n".join(map(json.dumps, lines)).encode()


class Village:
    """An adventure in which Marta tells Bram, who tells Ilse. Nobody tells Ode."""

    def __init__(self, server, token):
        self.server, self.token = server, token
        self.world = f"village-{secrets.token_hex(4)}"
        self.ask("POST", "/api/v1/worlds/", {"slug": self.world, "name": "Village"})
        world = f"/api/game/v1/worlds/{self.world}"
        for npc in ("marta", "bram", "ilse", "ode"):
            self.ask("PUT", f"{world}/npcs/{npc}/persona", {"archetype": "villager"})
        for link in ("marta/bram", "bram/ilse"):
            self.ask("PUT", f"{world}/links/{link}", {"relationship": "friend", "leak_chance": 1})
        self.begin()

    def begin(self):
        self.id = self.ask("POST", "/api/v1/adventures/", {"world": self.world})["id"]
        self.path = f"/api/game/v1/adventures/{self.id}/"

    def ask(self, method, path, body=None, *, through=None, headers=None):
        server = through or self.server
        answer = server.request(method, path, body, token=self.token, headers=headers)
        assert answer.status < 300, answer.text
        return answer.json()

    def post(self, route, *, through=None, headers=None, **body):
        return self.ask("POST", self.path + route, body, through=through, headers=headers)

    def whisper(self, text, **more):
        return self.post("actions", mode="whisper", to="marta", text=text, **more)

    def read_rumors(self, npc):
        path = f"/api/v1/memories/?adventure={self.id}&npc={npc}&origin=rumor"
        return [memory["text"] for memory in self.ask("GET", path)["results"]]

    def count_jobs(self):
        return self.ask("GET", self.path + "upkeep")["pending"]

    def open_socket(self, server, token=None):
        return connect(
            f"ws://127.0.0.1:{server.port}/ws/adventures/{self.id}/",
            additional_headers={"Authorization": f"Bearer {token or self.token}"},
            open_timeout=TIMEOUT_SECONDS,
            proxy=None,
        )


def read_until(socket, kind):
    """Return the socket's events, up to the first of that kind."""
    events = []
    while not events or events[-1]["type"] != kind:
        events.append(json.loads(socket.recv(TIMEOUT_SECONDS)))
    return events


@contextmanager
def stall_an_import(server, token, model):
    """Import a chat with more minds than a worker has threads, whose model never answers."""
    hold, usual = threading.Event(), model.default
    model.default = lambda call: Reply("So.", hold=hold) if "bygone" in call.prompt else "So."
    try:
        with open_client(server, token) as client:
            upload = {"file": ("chat.jsonl", write_chat(speakers=9, messages=40))}
            answer = client.post("/api/v1/imports/", files=upload, data={"use_model": "true"})
        assert answer.status_code == 201, answer.text
        wait_until(lambda: any("bygone" in call.prompt for call in model.requests))
        yield lambda: [call for call in model.requests if "bygone" in call.prompt]
    finally:
        hold.set()
        model.default = usual
