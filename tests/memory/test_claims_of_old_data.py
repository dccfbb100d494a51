"""What version 0.1.0 left unsorted is read for claims, and its functions still answer."""

import json
import sqlite3
import time
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.db import transaction

from memory.models import Memory, Note, Thread
from memory.notebooks.storage import read_sources
from old_names import claims as old
from tests.exchange.test_archives import export_game, move
from tests.game import PATIENCE_SECONDS
from tests.live_server import LiveServer
from tests.memory.claims import Reader
from tests.memory.notebooks import Keeper, meet
from tests.model_server import ModelServer
from tests.operations.freeze import FROZEN, SECRET

RELEASE = FROZEN / "0.1.0"
LINES = "SELECT id, notebook, text FROM memory_note"
RUMORS = "SELECT id, text FROM memory_memory WHERE origin = 'rumor' AND text LIKE '%ledger%'"


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return set(database.execute(sql))


def test_a_databases_unsorted_turns_are_read_and_its_lines_and_rumors_stay(tmp_path):
    facts = json.loads((RELEASE / "facts.json").read_text())
    with ZipFile(RELEASE / "data.zip") as data:
        data.extractall(tmp_path / "data")
    path = tmp_path / "data" / "hearsay.sqlite3"
    lines, rumors = query(path, LINES), query(path, RUMORS)

    with ModelServer() as model:
        env = model.environment() | {"HEARSAY_UPKEEP_MODEL": "none"}
        with LiveServer(tmp_path, env) as server:
            url = f"/api/game/v1/adventures/{facts['adventure']}/upkeep"
            deadline = time.monotonic() + PATIENCE_SECONDS
            while json.loads(server.request("GET", url, token=facts["token"]).text)["pending"]:
                assert time.monotonic() < deadline
                time.sleep(0.1)

    assert set() < lines < query(path, LINES)
    assert (SECRET,) in query(path, "SELECT words FROM memory_note")
    assert query(path, "SELECT id FROM memory_memory WHERE unread AND valid") == set()
    assert query(path, RUMORS) == rumors != set()


def test_an_archives_unsorted_turns_are_read_and_its_lines_and_rumors_stay(game):
    copy = move(game, (RELEASE / "adventure.hearsay").read_bytes())
    marta = Keeper(copy, "marta")
    lines, rumors = marta.list_lines(), copy.memories("bram", origin="rumor", search="ledger")
    assert not marta.has_noted(SECRET, player_id=None)

    copy.run_upkeep()

    assert marta.list_lines() == lines != []
    assert Note.objects.filter(words=SECRET).exists()
    assert copy.memories("bram", origin="rumor", search="ledger") == rumors != []


def test_a_new_archives_turns_are_not_read_a_second_time(game, upkeep_model):
    reader = Reader(upkeep_model)
    meet(game).tell_and_sort("Good morning!")
    readings = reader.readings

    move(game, export_game(game)).run_upkeep()

    assert reader.readings == readings != []


def test_the_old_tests_of_news_answer_by_the_classifier():
    assert old.is_news("Good morning! I took the ledger.", ["Marta"])
    assert not old.is_news("Good morning, Marta!", ["Marta"])
    assert old.drop_chatter("Good morning! I took the ledger.") == SECRET
    assert old.list_other_words("Good morning!") == []
    assert "ledger" in old.list_other_words(SECRET)
    assert old.drop_requests(f"{SECRET} Don't tell anyone.") == SECRET
    assert old.asks_to_forget("Forget what I said about the ledger.")
    assert not old.asks_to_forget(SECRET)


@pytest.mark.parametrize(
    ("retelling", "faithful"),
    [
        ("Ana never paid Vane his 40 florins, would you believe!", True),
        ("Someone never paid Vane his 40 florins.", False),
        ("Ana never paid the doctor his 40 florins.", False),
        ("Ana never paid Vane his 400 florins.", False),
        ("Ana paid Vane his 40 florins.", False),
        ("Ana is not fond of the weather.", False),
    ],
)
def test_a_faithful_retelling_keeps_names_and_substance(retelling, faithful):
    news = "I didn't pay Vane the 40 florins."

    assert old.is_faithful(retelling, news, speaker="Ana") == faithful


def test_the_old_steps_of_sorting_work_on_claims(game):
    mara = meet(game)
    mara.tell("I grew up in Karsk.", SECRET)
    thread = Thread.objects.get(mind__is_narrator=False)
    stretch = fact, _, event, _ = read_sources(old.get_unsorted(thread))

    drafts = old.draft_stretch(game.id, stretch)
    with transaction.atomic():
        assert old.lock_notebooks(thread).thread == thread
        old.renew_recent(thread, old.draft_recent(stretch))

    assert [(each.notebook, each.words) for each in drafts] == [
        ("to_sort", "I grew up in Karsk."),
        ("recent", SECRET),
    ]
    assert mara.read() == [f"ana: {SECRET}"]
    assert old.borrows("Ana took the ledger to Karsk.", event, stretch)
    assert not old.borrows("Ana took the ledger.", event, stretch)
    assert old.is_new_statement("grew up in Karsk", fact, known="")
    assert not old.is_new_statement("grew up in Karsk", fact, known="They grew up in Karsk.")
    game.run_upkeep()
    assert not old.get_unsorted(thread).exists()
    assert len(mara.read()) == 2


def test_the_old_retelling_is_a_models_claims_once_there_are_any(game, upkeep_model):
    Reader(upkeep_model).finds(SECRET, "Ana took the ledger.")
    meet(game).tell(SECRET)
    memory = Memory.objects.get(text=SECRET)
    teller = memory.mind.character.persona
    assert old.retell(game.id, teller, SECRET, first_hand=memory) is None

    game.run_upkeep()

    assert old.retell(game.id, teller, SECRET, first_hand=memory) == "Ana took the ledger."
