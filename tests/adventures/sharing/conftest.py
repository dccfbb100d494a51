import pytest

from tests.adventures.sharing.friends import Friend, bring_in
from tests.game import Game


@pytest.fixture
def host(inn):
    """Hana's adventure. She is a plain player, in a world that someone else wrote."""
    inn.caller.ask("PATCH", f"/api/v1/worlds/{inn.world}/", {"visibility": "published"})
    hana = Friend()
    start = {"world": inn.world, "answers": {"What is your name?": "Hana"}}
    game = Game(inn.model, hana, inn.world, hana.ask("POST", "/api/v1/adventures/", start)["id"])
    hana.ask("PATCH", game.url + "state", {"location": "Inn"})
    return game


@pytest.fixture
def guest(host):
    return bring_in(host, "Gil")
