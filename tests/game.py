"""An adventure, played through the two APIs as a client would."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlencode

from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts.models import User
from accounts.tokens import issue_token
from memory.upkeep import READ_REST
from tests.scripted import Hold
from turns import jobs
from turns.models import Job, Turn

PATIENCE_SECONDS = 20

_numbers = count()


def in_thread(work):
    """Do something as another request would, such as in the middle of a model call."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(_then_disconnect, work).result(PATIENCE_SECONDS)


def _then_disconnect(work):
    try:
        return work()
    finally:
        connection.close()


def _run_due_jobs():
    while job := jobs.get_due_jobs().first():
        jobs.run(job.pk)


def _end_lulls():
    now = timezone.now()
    # One that is due sooner is only waiting for the embedder, which may take for ever.
    return Job.objects.filter(kind=READ_REST, due_at__gt=now + jobs.HEAD_START).update(due_at=now)


class Caller:
    """A creator with an API token."""

    def __init__(self, **account):
        self.user = User.objects.create_user(f"user{next(_numbers)}", is_creator=True, **account)
        self.headers = {"Authorization": f"Bearer {issue_token(self.user)}"}

    def send(self, method, path, body=None, **headers):
        content = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        return Client().generic(
            method, path, content, "application/json", headers=self.headers | headers
        )

    def ask(self, method, path, body=None):
        """Send a request that must work, and return what it answers."""
        response = self.send(method, path, body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def list(self, path):
        results = []
        while path:
            page = self.ask("GET", path)
            results += page["results"]
            path = page["next"]
        return results


class Game:
    def __init__(self, model, caller, world, adventure_id):
        self.model = model
        self.caller = caller
        self.world = world
        self.id = adventure_id
        self.resource = f"/api/v1/adventures/{adventure_id}/"
        self.url = f"/api/game/v1/adventures/{adventure_id}/"

    @classmethod
    def start(cls, model, answers=None, **world):
        caller = Caller()
        slug = f"world-{next(_numbers)}"
        world = {"slug": slug, "name": "Test", "opening": "You stand at the gate."} | world
        caller.ask("POST", "/api/v1/worlds/", world)
        start = {"world": slug, "answers": answers or {}}
        return cls(model, caller, slug, caller.ask("POST", "/api/v1/adventures/", start)["id"])

    def post(self, route, **body):
        return self.caller.send("POST", self.url + route, body)

    def call(self, route, **body):
        return self.caller.ask("POST", self.url + route, body)

    def act(self, mode, text=None, *, reply=None, **more):
        if reply is not None:
            self.model.queue(reply)
        return self.call("actions", mode=mode, text=text, **more)

    def do(self, text, **more):
        return self.act("do", text, **more)

    def undo(self, **body):
        return self.call("undo", **body)

    def redo(self, **body):
        return self.call("redo", **body)

    def retry(self, reply=None, **body):
        if reply is not None:
            self.model.queue(reply)
        return self.call("retry", **body)

    def fork(self, **body):
        return type(self)(self.model, self.caller, self.world, self.call("fork", **body)["id"])

    def edit(self, turn_id, text):
        return self.caller.ask("PATCH", f"{self.resource}turns/{turn_id}/", {"text": text})

    def erase(self, turn_id):
        self.caller.ask("DELETE", f"{self.resource}turns/{turn_id}/")

    def configure(self, **settings):
        return self.caller.ask("PATCH", self.resource, settings)

    def add_card(self, keys, text, **more):
        card = {"world": self.world, "title": text[:20], "keys": keys, "text": text} | more
        return self.caller.ask("POST", "/api/v1/cards/", card)

    def add_trigger(self, slug, keys, **more):
        trigger = {"world": self.world, "slug": slug, "keys": keys} | more
        return self.caller.ask("POST", "/api/v1/triggers/", trigger)

    def read_state(self, **query):
        return self.caller.ask("GET", f"{self.url}state?{urlencode(query)}")

    def read_events(self, **query):
        return self.caller.ask("GET", f"{self.url}events?{urlencode(query)}")

    def inspect(self, reply):
        return self.caller.ask("GET", f"{self.resource}turns/{reply['turn_id']}/context/")

    def read_section(self, reply, name):
        sections = [each for each in self.inspect(reply)["sections"] if each["name"] == name]
        return "\n".join(item["text"] for section in sections for item in section["items"])

    def check_spanned(self, reply):
        """Check that the reply's summary runs from the first turn up to its recent story."""
        sections = {each["name"]: each["items"] for each in self.inspect(reply)["sections"]}
        reached = 0
        for item in sections.get("summary", []):
            first, last = map(int, re.findall(r"\d+", item["label"]))
            assert first == reached
            reached = last + 1
        shown = [item["memory"] for item in sections.get("recent", [])]
        earlier = [memory for memory in self.memories() if memory["turn"] != reply["turn_id"]]
        action_id = Turn.objects.get(pk=reply["turn_id"]).answers_id
        for memory in earlier:
            assert (
                memory["position"] < reached or memory["id"] in shown or memory["turn"] == action_id
            )

    def add_npc(self, npc, **traits):
        path = f"/api/game/v1/worlds/{self.world}/npcs/{npc}/persona"
        return self.caller.ask("PUT", path, {"archetype": npc} | traits)

    def link(self, teller, hearer, leak_chance=1, **more):
        link = {"relationship": "friend", "leak_chance": leak_chance} | more
        self.caller.ask("PUT", f"/api/game/v1/worlds/{self.world}/links/{teller}/{hearer}", link)

    def chat(self, npc, text, *, reply=None, player_id="ana", **more):
        if reply is not None:
            self.model.queue(reply)
        return self.call(f"npcs/{npc}/chat", text=text, player_id=player_id, **more)

    def whisper(self, npc, text, **more):
        return self.act("whisper", text, to=npc, **more)

    def knows(self, npc, word):
        return any(word in memory["text"] for memory in self.memories(npc))

    def memories(self, npc=None, **query):
        query |= {"adventure": self.id} | ({"npc": npc} if npc else {})
        return self.caller.list(f"/api/v1/memories/?{urlencode(query)}")

    def forget(self, memory):
        return self.caller.ask("POST", f"/api/v1/memories/{memory['id']}/forget/")

    @property
    def turns(self):
        return self.caller.list(f"{self.resource}turns/")

    @property
    def story(self):
        return [turn["text"] for turn in self.turns]

    @property
    def status(self):
        return self.caller.ask("GET", f"{self.resource}conversation/")

    @property
    def prompt(self):
        return self.model.last_prompt

    def run_upkeep(self, *, lull=True):
        """Run jobs until none is left that could run now, without waiting out a back-off.

        With a `lull`, the turns that wait for more to join them are read too.
        """
        waiting = Job.objects.filter(periodic=False)
        (waiting if lull else waiting.exclude(kind=READ_REST)).update(due_at=timezone.now())
        _run_due_jobs()
        while lull and _end_lulls():
            _run_due_jobs()

    @contextmanager
    def while_writing(self, reply, route="actions", **body):
        """Send a request whose reply streams `reply` and then hangs, and yield its future."""
        hold = Hold(reply)
        self.model.queue(hold)
        with ThreadPoolExecutor(1) as pool:
            pending = pool.submit(_then_disconnect, lambda: self.post(route, **body))
            pending.hold = hold
            try:
                assert hold.reached.wait(PATIENCE_SECONDS)
                yield pending
            finally:
                hold.released.set()
