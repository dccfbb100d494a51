import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx2
import pytest
from django.db import connection, transaction

from adventures import event_feed
from tests.adventures.triggers.village import (
    NEWS,
    UNDONE,
    confide,
)
from tests.game import in_thread
from tests.live_server import TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer
from turns.database import WRITERS_PATIENCE_SECONDS
from turns.models import Turn


def test_a_game_reads_who_spoke_what_spread_and_what_fired_each_once(watch):
    watch.do("wait", reply="Time passes.")
    reply = confide(watch, "ana")
    page = watch.read_events()

    spoke, rumor, trigger = page["events"]
    assert (spoke["type"], spoke["npc"], spoke["turn_id"]) == ("spoke", "marta", reply["turn_id"])
    assert (rumor["type"], rumor["npc"], rumor["heard_from"]) == ("rumor", "ilse", "marta")
    assert (trigger["type"], trigger["chain"]) == ("trigger", ["ana", "Marta", "Ilse"])
    assert {event["player_id"] for event in page["events"]} == {"ana"}
    assert watch.read_events(after=page["cursor"]) == page | {"events": []}

    watch.undo(conversation=reply["conversation"], player_id="ana")
    [undone] = watch.read_events(after=page["cursor"])["events"]
    assert (undone["type"], undone["slug"]) == UNDONE
    assert "chalice" not in str(watch.read_events())


def test_pages_join_up(watch, monkeypatch):
    for player_id in ("ana", "ben", "cy"):
        confide(watch, player_id)
    whole = watch.read_events()["events"]
    monkeypatch.setattr(event_feed, "PAGE_EVENTS", 2)

    paged, page = [], {"cursor": "0"}
    while (page := watch.read_events(after=page["cursor"]))["events"]:
        paged += page["events"]

    assert paged == whole
    assert len({event["id"] for event in whole}) == 9


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite commits in order.")
def test_a_line_that_is_committed_after_a_later_one_is_not_skipped(village):
    first = Turn.objects.get(pk=village.chat("ode", "Hello.", reply="First.")["turn_id"])
    cursor, is_stored = village.read_events()["cursor"], Event()

    def store_line(text, depth):
        first.pk, first.text, first.depth = None, text, depth
        first.save()

    @transaction.atomic
    def store_slowly():
        store_line("Slow.", 2)
        is_stored.set()
        time.sleep(WRITERS_PATIENCE_SECONDS / 2)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(in_thread, store_slowly)
        assert is_stored.wait(TIMEOUT_SECONDS)
        store_line("Quick.", 3)
        events = village.read_events(after=cursor)["events"]

    assert [event["text"] for event in events] == ["Slow.", "Quick."]


@pytest.mark.parametrize("cursor", ["soon", "-1", "1-2", "1-2-" + "9" * 30])
def test_a_bad_cursor_is_refused(game, cursor):
    response = game.caller.send("GET", f"{game.url}events?after={cursor}")

    assert (response.status_code, list(response.json()["errors"])) == (400, ["after"])


def read_stream(lines):
    """Yield each event with the id that resumes after it."""
    fields = {}
    for line in lines:
        name, _, value = line.partition(": ")
        fields[name] = value
        if name == "data":
            assert fields["event"] == json.loads(value)["type"]
            yield fields["event"], fields["id"]


def test_a_stream_delivers_events_as_they_happen_and_resumes(tmp_path):
    with ModelServer("Hm.") as model:
        env = model.environment("openai") | {"HEARSAY_UPKEEP_MODEL": "none"}
        with LiveServer(tmp_path, env) as server:
            headers = {"Authorization": f"Bearer {server.token}"}
            with httpx2.Client(
                base_url=server.url, headers=headers, timeout=TIMEOUT_SECONDS
            ) as api:
                check_stream(api)


def check_stream(api):
    api.post("/api/v1/worlds/", json={"slug": "inn", "name": "Inn"})
    api.put("/api/game/v1/worlds/inn/npcs/ode/persona", json={"archetype": "ferryman"})
    api.post("/api/v1/triggers/", json={"world": "inn", "slug": "caught", "keys": ["chalice"]})
    started = api.post("/api/v1/adventures/", json={"world": "inn"}).json()
    url, accept = f"/api/game/v1/adventures/{started['id']}", {"Accept": "text/event-stream"}

    with api.stream("GET", f"{url}/events", headers=accept) as stream:
        events = read_stream(stream.iter_lines())
        reply = api.post(f"{url}/npcs/ode/chat", json={"player_id": "ana", "text": NEWS}).json()
        heard = dict([next(events), next(events)])
    assert heard.keys() == {"spoke", "trigger"}

    api.post(f"{url}/undo", json={"player_id": "ana", "conversation": reply["conversation"]})
    resume = accept | {"Last-Event-ID": list(heard.values())[-1]}
    with api.stream("GET", f"{url}/events", headers=resume) as stream:
        events = read_stream(stream.iter_lines())
        assert next(events)[0] == "trigger_undone"
        api.delete(f"/api/v1/adventures/{started['id']}/")
        assert list(events) == []
