import pytest

from tests.adventures.triggers.village import CAUGHT, STATE


@pytest.fixture
def village(start_game):
    """Marta, at the inn, tells Ilse everything. Ode, beside her, tells nobody."""
    game = start_game(state=STATE)
    for npc, place in {"marta": "the inn", "ode": "the inn", "ilse": "the gate"}.items():
        game.add_npc(npc, place=place)
    game.link("marta", "ilse")
    return game


@pytest.fixture
def watch(village):
    """Ilse's learning of the chalice fails the quest, and costs two crowns."""
    effects = CAUGHT | {"stats": {"crowns": "-2"}}
    village.add_trigger("caught", ["chalice"], npc="ilse", state=effects, text="A bell rings.")
    return village
