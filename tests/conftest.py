import gc
import logging
import traceback
from functools import cache
from pathlib import Path
from random import Random
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase

from inference import choice
from inference.embedding import choice as embedder_choice
from memory import upkeep_model as memory_upkeep_model
from personas.executive import ticks
from personas.gossip import rumor_start
from tests.data_template import copy_database
from tests.embedder import make_loader
from tests.game import Caller, Game
from tests.scripted import ScriptedModel
from turns import jobs

ALLOCATIONS_PER_COLLECTION = 20_000


def pytest_collection_finish():
    # The collector would otherwise walk every module, again and again.
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)


@pytest.fixture(autouse=True)
def same_luck_every_run(monkeypatch):
    """The executive's choices and a rumor's rolls are seeded by ids that are new in each run."""
    luck = Random(0)
    monkeypatch.setattr(ticks, "Random", lambda seed: Random(seed.partition("/")[2]))
    monkeypatch.setattr(rumor_start, "uuid4", lambda: UUID(int=luck.getrandbits(128)))


@pytest.fixture(autouse=True)
def no_task_crashes_unseen():
    """Fail a test in which an asyncio task ends with an exception that nobody retrieves."""
    crashes = []

    def note(record):
        if "never retrieved" in record.getMessage():
            crashes.append("".join(traceback.format_exception(record.exc_info[1])))
        return True

    logging.getLogger("asyncio").addFilter(note)
    yield crashes
    gc.collect(1)  # A task is reported as it is collected.
    logging.getLogger("asyncio").removeFilter(note)
    assert not crashes, "\n".join(crashes)


@pytest.fixture
def models():
    return {}


@pytest.fixture
def model(monkeypatch, models):
    """The story's model. Upkeep has none, and waits for `Game.run_upkeep`."""
    models["story"] = ScriptedModel()
    monkeypatch.setenv("HEARSAY_MODEL", "story")
    monkeypatch.setenv("HEARSAY_UPKEEP_MODEL", "none")
    monkeypatch.setattr(choice, "_get_model", lambda name, _: models[name])
    monkeypatch.setattr(choice, "parse_model_name", lambda name: ("test", name))
    monkeypatch.setattr(jobs, "wake", lambda job_id: None)
    return models["story"]


@pytest.fixture
def upkeep_model(monkeypatch, model, models):
    models["upkeep"] = ScriptedModel()
    monkeypatch.setenv("HEARSAY_UPKEEP_MODEL", "upkeep")
    monkeypatch.setattr(memory_upkeep_model, "_resting_until", {})
    return models["upkeep"]


@pytest.fixture
def start_game(transactional_db, model):
    return lambda **world: Game.start(model, **world)


@pytest.fixture
def game(start_game):
    return start_game()


@pytest.fixture
def stranger(transactional_db):
    return Caller()


@pytest.fixture
def embedder(monkeypatch):
    """Any embedder's name gets a stand-in. Tests without this fixture recall by keywords alone."""
    monkeypatch.setenv("HEARSAY_EMBEDDER", "first")
    monkeypatch.setenv("HEARSAY_MULTILINGUAL_EMBEDDER", "none")
    monkeypatch.setattr(embedder_choice, "_get_loader", cache(make_loader))
    return embedder_choice.get_loader().encoder


@pytest.fixture
def inn(game):
    """Marta and Ode at the inn, where the scene is, and Bram at the bakery."""
    for npc, place in {"marta": "the inn", "ode": "the inn", "bram": "the bakery"}.items():
        game.add_npc(npc, place=place)
    game.caller.ask("PATCH", game.url + "state", {"location": "Inn"})
    return game


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, start from a file that has been migrated already."""
    if is_sqlite := connection.vendor == "sqlite":
        copy_database(Path(connection.settings_dict["TEST"]["NAME"]))
    return is_sqlite


@pytest.fixture(scope="session", autouse=True)
def empty_tables_quickly():
    """Django's own flush truncates every table and makes each permission again, test after test."""

    def empty_tables(case):
        kept = {"django_content_type", "auth_permission"}
        tables = set(connection.introspection.django_table_names(only_existing=True)) - kept
        with (
            connection.constraint_checks_disabled(),
            transaction.atomic(),
            connection.cursor() as cursor,
        ):
            for table in sorted(tables):
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", empty_tables)
        yield
