import pytest

from tests.roles.visiting import watch_writes


@pytest.mark.parametrize(
    ("method", "route", "body", "status"),
    [
        ("GET", "state?player_id=new", None, 200),
        ("GET", "npcs/marta?player_id=new", None, 200),
        ("GET", "groups?player_id=new", None, 200),
        ("GET", "groups/table?player_id=new", None, 404),
        ("POST", "npcs/marta/recall", {"query": "bees", "player_id": "new"}, 200),
        ("POST", "npcs/marta/recall", {"query": "bees", "player_id": "new", "group": "new"}, 200),
        ("POST", "prepare", {"player_id": "new"}, 200),
    ],
)
def test_reading_as_someone_new_stores_nothing(game, method, route, body, status):
    game.add_npc("marta")
    game.call("npcs/marta/greet")

    with watch_writes(game.url) as writes:
        assert game.caller.send(method, game.url + route, body).status_code == status

    assert writes == []
