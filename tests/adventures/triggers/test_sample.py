import pytest

from adventures.models import World
from adventures.samples.install import install_sample_world
from adventures.triggers.checks import check_conditions, find_faults
from tests.adventures.triggers.village import list_shown, tell
from tests.game import Caller, Game

SAMPLE = "the-late-mr-pell"


@pytest.fixture
def mystery(transactional_db, model):
    install_sample_world()
    player = Caller()
    answers = {"What is your name?": "Odile", "What one thing did you save from the tide?": "a fan"}
    started = player.ask("POST", "/api/v1/adventures/", {"world": SAMPLE, "answers": answers})
    game = Game(model, player, SAMPLE, started["id"])
    game.run_upkeep()
    return game


def test_its_triggers_and_cards_fit_its_world_and_none_fires_by_itself(mystery):
    world = World.objects.get()
    for trigger in world.triggers.all():
        trigger.full_clean()
        assert find_faults(trigger) == {}
    assert not [fault for c in world.cards.all() for fault in check_conditions(c.requires, world)]
    assert list_shown(mystery) == []


def test_a_guess_does_not_win_it_and_nothing_does_once_it_is_lost(mystery):
    mystery.model.small = True
    mystery.configure(context_tokens=1_000)
    mystery.do("walk on", place="the harbor")
    tell(mystery, "Doctor Vane murdered the pilot.", npc="ilse", mode="say")
    assert list_shown(mystery) == ["the-sergeants-notebook", "one-report-is-a-rumor"]

    mystery.do("walk on", place="the inn")
    tell(mystery, "Pell is alive, and hiding in the crypt.", npc="ode")
    assert list_shown(mystery)[2:] == ["father-ode-confides"]
    tell(mystery, "Pell is alive, and hiding in the crypt.")
    tell(mystery, "The Sergeant is going to search the boathouse at dawn.")
    mystery.do("walk on", place="the harbor")

    assert list_shown(mystery)[3:] == ["a-careless-word"]
    assert "rowed away" in mystery.prompt


def test_what_a_character_blurts_out_does_not_lose_it(mystery):
    mystery.act("say", "Good evening.", to="ode", reply="Pell is alive, and hiding in the crypt.")
    mystery.run_upkeep()

    assert mystery.knows("marta", "crypt")
    assert list_shown(mystery) == []
