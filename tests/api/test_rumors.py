"""The route behind the Rumors view."""

from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from api.resources import rumors
from tests.game import Caller
from tests.personas.test_beliefs import people
from tests.personas.village import read_turns, settle, tell

THEFT = "Ode took the chalice."


@pytest.fixture
def village(game, upkeep_model):
    upkeep_model.default = read_turns
    return people(game)


def confide(game, text, npc="marta"):
    return tell(game, npc, text, player_id=None)


def read(game, **query):
    return game.caller.ask("GET", f"{game.resource}rumors/?{urlencode(query)}")


def read_stances(game, **query):
    return {
        news["text"]: {each["npc"]: each["stance"] for each in news["hearers"]}
        for news in read(game, **query)["results"]
    }


def test_a_player_sees_who_has_heard_from_whom_until_it_is_undone(village):
    village.whisper("marta", THEFT)
    settle(village)

    [news] = read(village)["results"]

    assert (news["text"], news["is_own"]) == (THEFT, True)
    assert [(e["npc"], e["heard_from"], e["hops"], e["turn"]) for e in news["hearers"]] == [
        ("marta", None, 0, 1),
        ("bram", "marta", 1, 1),
    ]
    village.undo()
    assert read(village) == {"turn": 0, "turns": 0, "action": "", "next": None, "results": []}


def test_an_earlier_turn_shows_what_was_believed_then(village):
    confide(village, THEFT)
    confide(village, "Ode did not take the chalice.")

    assert read_stances(village, turn=0) == {}
    assert read_stances(village, turn=1) == {THEFT: {"marta": "believed", "bram": "believed"}}
    assert read(village, turn=1)["action"] == THEFT
    assert read_stances(village)[THEFT] == {"marta": "disbelieved", "bram": "disbelieved"}
    assert read(village, turn=99) == read(village)


def test_neither_another_players_secret_nor_the_authors_gossip_shows(village):
    world = f"/api/v1/worlds/{village.world}/"
    village.caller.ask("PATCH", world, {"gossip": {"crosses_players": True}})
    wren = {"slug": "wren", "name": "Wren", "archetype": "maid", "gossip": "The well is poisoned."}
    village.caller.ask("POST", f"{world}personas/", wren)
    village.link("wren", "bram")
    own = confide(village, "I mend the roof.")
    secret = tell(village, "marta", THEFT, player_id="ana")
    assert village.knows("bram", "chalice")
    assert village.knows("bram", "poisoned")

    assert list(read_stances(village)) == ["ana mended the roof."]
    for turn_id in range(own["turn_id"] - 1, secret["turn_id"] + 1):
        assert read_stances(village, source=turn_id).keys() <= {"ana mended the roof."}


def test_another_players_public_words_show_only_if_they_are_about_the_caller(village):
    village.do("wait")
    me = village.caller.ask("GET", f"{village.resource}scene/")["player"]["name"]
    profile = village.caller.ask("POST", "/api/v1/profiles/", {"name": "ana"})
    village.act("say", THEFT, player_id="bo")
    village.act("say", "I saw her stab Marta.", player_id="bo")
    settle(village)
    assert me != "ana"
    assert read(village)["results"] == []

    village.caller.ask("POST", f"/api/v1/profiles/{profile['id']}/pick/", {"adventure": village.id})

    [news] = read(village)["results"]
    assert (news["text"], news["is_own"]) == ("ana stabbed Marta.", False)


def test_pages_follow_each_other_at_a_flat_cost_and_can_keep_to_one_hearer(village, monkeypatch):
    monkeypatch.setattr(rumors, "TURNS_PER_PAGE", 2)
    confide(village, "I mend the roof.", "ode")
    confide(village, THEFT)
    with CaptureQueriesContext(connection) as few:
        read(village)
    confide(village, "I live in Oakford.")
    with CaptureQueriesContext(connection) as more:
        read(village)

    everything = village.caller.list(f"{village.resource}rumors/")

    assert [n["text"] for n in everything] == [
        "ana lives in Oakford.",
        THEFT,
        "ana mended the roof.",
    ]
    assert len(more) == len(few)
    assert list(read_stances(village, npc="ode")) == ["ana mended the roof."]
    assert list(read_stances(village, npc="bram")) == ["ana lives in Oakford.", THEFT]


def test_bad_questions_strangers_and_a_world_that_hides_its_rumors_are_refused(game):
    path = f"{game.resource}rumors/"
    asked = {"?turn=-1": 400, f"?before={10**30}": 400, "?source=x": 400, "?npc=nobody": 404}
    assert {query: game.caller.send("GET", path + query).status_code for query in asked} == asked
    assert Caller().send("GET", path).status_code == 404

    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"hide_rumors": True})

    assert game.caller.send("GET", path).status_code == 403


def test_the_page_has_no_rumors_tab_in_a_world_that_hides_them(game, client):
    client.force_login(game.caller.user)
    assert b"rumors-tab" in client.get(f"/adventures/{game.id}/").content

    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"hide_rumors": True})

    assert b"rumors-tab" not in client.get(f"/adventures/{game.id}/").content
