"""PostgreSQL settles a deadlock by rolling one side back. The player never hears of it."""

import pytest
from django.db import OperationalError
from psycopg.errors import DeadlockDetected

from turns.signals import standing_changed


@pytest.fixture
def lose_a_deadlock():
    """Return a function that makes the next change of standing lose one."""

    def lose(**kwargs):
        standing_changed.disconnect(lose)
        raise OperationalError from DeadlockDetected()

    yield lambda: standing_changed.connect(lose)
    assert not standing_changed.disconnect(lose)


def test_an_undo_that_lost_a_deadlock_is_made_once(game, lose_a_deadlock):
    game.do("knock", reply="It opens.")
    game.do("enter")
    lose_a_deadlock()

    game.undo()

    assert game.story[1:] == ["knock", "It opens."]


def test_an_edit_that_lost_a_deadlock_is_made_again(game, lose_a_deadlock):
    reply = game.do("knock")
    lose_a_deadlock()

    assert game.edit(reply["turn_id"], "It stays shut.")["revision"] == 2
    assert game.knows(None, "It stays shut.")


def test_forgetting_that_lost_a_deadlock_is_made_again(game, lose_a_deadlock):
    lose_a_deadlock()

    game.forget(game.memories()[0])

    assert game.memories() == []


def test_a_correction_that_lost_a_deadlock_still_pins_its_summary(game, lose_a_deadlock):
    for _ in range(7):
        game.do("knock")
    game.run_upkeep()
    [scene, *_] = game.caller.ask("GET", f"/api/v1/summaries/tree/?adventure={game.id}")["entries"]
    lose_a_deadlock()

    path = f"/api/v1/summaries/{scene['summary']['id']}/"
    corrected = game.caller.ask("PATCH", path, {"text": "Nobody came."})

    assert (corrected["text"], corrected["pinned"]) == ("Nobody came.", True)
