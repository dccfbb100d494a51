"""One event with several witnesses."""

from itertools import combinations

import pytest

from turns.models import Turn

THEFT = {"speaker": "Ana", "text": "Ana pockets the chalice.", "ref": "event-1"}


def count_memories(game, npc):
    return sum("chalice" in each["text"] for each in game.memories(npc))


def test_everyone_at_the_place_witnesses_one_turn(inn):
    assert inn.call("observe", place="Inn", events=[THEFT]) == {
        "stored": 1,
        "npcs": ["marta", "ode"],
    }

    assert [count_memories(inn, npc) for npc in ("marta", "ode", "bram")] == [1, 1, 0]
    assert Turn.objects.filter(mode="observed").count() == 1
    inn.chat("ode", "What is new?")
    assert "chalice" in inn.prompt


def test_a_ref_reaches_each_witness_once_by_either_route(inn):
    inn.call("npcs/marta/observe", events=[THEFT])

    assert inn.call("observe", npcs=["marta", "ode", "bram"], events=[THEFT, THEFT])["stored"] == 1
    assert inn.call("observe", npcs=["bram", "ode"], events=[THEFT])["stored"] == 0
    assert inn.call("npcs/bram/observe", events=[THEFT])["stored"] == 0
    assert [count_memories(inn, npc) for npc in ("marta", "ode", "bram")] == [1, 1, 1]


def test_an_event_with_a_player_stays_theirs_and_is_erased_with_them(inn):
    inn.call("observe", npcs=["marta", "bram"], player_id="ana", events=[THEFT])

    inn.chat("bram", "Where is the cup?", player_id="bo")
    assert "chalice" not in inn.prompt
    inn.chat("bram", "Where is the cup?", player_id="ana")
    assert "chalice" in inn.prompt
    inn.caller.ask("DELETE", f"{inn.url}players/ana")
    assert count_memories(inn, "bram") == 0


def test_witnesses_that_make_no_sense_are_refused(inn):
    group = inn.call("groups", npcs=["marta"])["id"]
    refusals = [
        ({}, 400),
        ({"npcs": []}, 400),
        ({"place": " "}, 400),
        ({"npcs": ["marta"], "place": "Inn"}, 400),
        ({"npcs": ["marta", "nobody"]}, 404),
        ({"npcs": ["marta", "ode"], "group": group}, 409),
    ]

    for body, status in refusals:
        assert inn.post("observe", events=[THEFT], **body).status_code == status, body

    assert inn.call("observe", place="the moon", events=[THEFT]) == {"stored": 0, "npcs": []}
    assert count_memories(inn, "marta") == 0


@pytest.mark.parametrize("is_gossip_quicker", [False, True])
def test_an_event_sent_to_linked_npcs_one_at_a_time_is_one_memory_each(inn, is_gossip_quicker):
    inn.add_npc("dora")
    witnesses = ("marta", "ode", "bram")
    for teller, hearer in combinations((*witnesses, "dora"), 2):
        inn.link(teller, hearer, mutual=True)
    event = THEFT | {"text": "I stole the chalice from the chapel."}

    for npc in witnesses:
        inn.call(f"npcs/{npc}/observe", events=[event], player_id="ana")
        if is_gossip_quicker:
            inn.run_upkeep()
    inn.run_upkeep()

    origins = [[each["origin"] for each in inn.memories(npc)] for npc in (*witnesses, "dora")]
    assert origins == [["witnessed"]] * 3 + [["rumor"]]


def test_a_players_token_follows_only_what_that_player_may_know(inn):
    inn.link("marta", "bram")
    token = inn.call("player-tokens", player_id="ana")["token"]
    inn.chat("marta", "I stole the chalice from the chapel.", reply="Hush.")
    inn.chat("marta", "I stole the bell from the mill.", reply="Shame.", player_id="bo")
    inn.run_upkeep()

    def read(query=""):
        return inn.caller.send("GET", f"{inn.url}events{query}", Authorization=f"Bearer {token}")

    told = [(each["type"], each["player_id"]) for each in read().json()["events"]]
    assert told == [("spoke", "ana"), ("rumor", "ana")]
    assert read("?player_id=bo").status_code == 403
    inn.caller.ask("PATCH", f"/api/v1/worlds/{inn.world}/", {"hide_rumors": True})
    assert [each["text"] for each in read().json()["events"]] == ["Hush."]
