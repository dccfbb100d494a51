from random import Random

import pytest
from django.db import connection

from memory.models import Note
from personas.beliefs.weighing import Evidence, judge
from personas.models import Persona, Rumor
from personas.signals import beliefs_changed
from tests.game import Game
from tests.personas.village import (
    get_feeling,
    get_stances,
    get_trust,
    list_beliefs,
    read_turns,
    set_trust,
    settle,
    tell,
)
from turns.models import Provenance

PLACES = {"marta": "the inn", "ilse": "the inn", "bram": "the bakery", "ode": "the docks"}
SMALL_DENIAL = "Bram does not have the chalice."


def people(game):
    for npc, place in PLACES.items():
        game.add_npc(npc, name=npc.title(), place=place)
    game.caller.ask("PATCH", game.url + "state", {"location": "Inn"})
    game.link("marta", "bram")
    return game


@pytest.fixture
def village(game, upkeep_model):
    upkeep_model.default = read_turns
    return people(game)


@pytest.fixture
def announced():
    beliefs = []

    def note(read, **kwargs):
        beliefs.extend(read())

    beliefs_changed.connect(note)
    yield beliefs
    beliefs_changed.disconnect(note)


def act(game, text, mode="do", **more):
    answer = game.act(mode, text, **{"player_id": "ana"} | more)
    settle(game)
    return answer


def test_a_lie_is_believed_by_its_hearer_and_by_those_it_reaches(village):
    tell(village, "marta", "Ode took the chalice.")

    [told], [heard] = list_beliefs(village, "marta"), list_beliefs(village, "bram")

    assert (told["text"], told["origin"], told["chain"]) == (
        "Ode took the chalice.",
        "told",
        ["ana"],
    )
    assert (heard["origin"], heard["chain"]) == ("rumor", ["ana", "Marta"])
    assert told["stance"] == heard["stance"] == "believed"
    assert 1 > told["confidence"] > heard["confidence"]
    assert heard["turn"] >= told["turn"]


def test_a_denial_travels_as_the_rumor_did_and_undo_brings_the_loser_back(village):
    tell(village, "marta", "Ode took the chalice.")

    denial = tell(village, "marta", "I lied. Ode did not take the chalice.")

    assert get_stances(village, "marta") == ["disbelieved", "believed"]
    assert get_stances(village, "bram") == ["disbelieved", "believed"]
    village.chat("bram", "Who has the chalice?")
    assert "Ode took the chalice. (you don't believe this)" in village.prompt
    village.undo(conversation=denial["conversation"])
    assert get_stances(village, "bram") == ["believed"]


@pytest.mark.parametrize("has_model", [True, False])
def test_a_denial_is_noticed_even_if_it_comes_first(village, monkeypatch, has_model):
    if not has_model:
        monkeypatch.setenv("HEARSAY_UPKEEP_MODEL", "none")
    village.add_npc("bram", gossip="Ode never stole the chalice from the chapel.")
    settle(village)

    village.add_npc("marta", gossip="Ode stole the chalice from the chapel.")
    settle(village)

    assert get_stances(village, "bram") == ["believed", "disbelieved"]


def test_with_no_model_a_plain_denial_is_noticed_and_travels(game):
    people(game)
    tell(game, "marta", "Ode stole the chalice from the chapel.")
    tell(game, "marta", "Ilse stole the chalice from the chapel.")

    tell(game, "marta", "Ode never stole the chalice.")

    assert get_stances(game, "bram") == ["disbelieved", "believed", "believed"]


def test_what_was_seen_outranks_what_is_told(village):
    act(village, "wait", reply="Ode slips the chalice into his coat.")
    set_trust(village, "marta", 1)

    tell(village, "marta", "Ode did not take the chalice.")

    seen, told = list_beliefs(village, "marta", player_id="ana")
    assert (seen["origin"], seen["chain"], seen["confidence"]) == ("witnessed", [], 1)
    assert (seen["stance"], told["stance"]) == ("believed", "disbelieved")


def test_two_tellers_outrank_one(village):
    act(village, "Ode took the chalice.", "say")
    act(village, "Ode did not take the chalice.", "say", player_id="bo")
    assert get_stances(village, "ilse") == ["doubted", "doubted"]

    act(village, "Ode took the chalice.", "say", player_id="cy")

    assert get_stances(village, "ilse") == ["believed", "disbelieved", "believed"]


def test_confidence_follows_trust_in_the_teller(village):
    tell(village, "marta", "Ode took the chalice.")

    set_trust(village, "marta", -0.8)

    assert get_stances(village, "marta") == ["doubted"]
    village.chat("marta", "Well?")
    assert "Ode took the chalice. (you doubt this)" in village.prompt


def test_a_later_fact_outdates_a_rumor(village):
    tell(village, "marta", "I live in Oakford.")
    tell(village, "marta", "I moved to Saltmere.")

    assert get_stances(village, "marta") == get_stances(village, "bram") == ["outdated", "believed"]


def test_one_players_secret_sways_nobody_for_another(village):
    act(village, "Ode took the chalice.", "say")

    tell(village, "marta", "Ode did not take the chalice.", player_id="bo")

    assert get_stances(village, "marta", player_id="bo") == ["doubted", "doubted"]
    assert get_stances(village, "marta", player_id="ana") == ["believed"]
    village.chat("marta", "Who has the chalice?")
    assert "did not take" not in village.prompt
    assert "you doubt" not in village.prompt


def test_the_model_is_shown_the_rumors_that_every_witness_has(village, upkeep_model):
    tell(village, "marta", "Ode took the chalice.")
    alibi = '{"turn": 1, "quote": "with me", "text": "Ode was with ana.", "kind": "event", '
    upkeep_model.queue('{"claims": [' + alibi + '"denies": "E1"}]}')

    tell(village, "bram", "Ode was with me all night.")

    assert any("E1. Ode took the chalice." in prompt for prompt in upkeep_model.prompts)
    assert get_stances(village, "bram") == ["disbelieved", "believed"]


def test_a_rumor_with_no_claims_is_a_belief_and_can_be_denied(village):
    tell(village, "marta", "Ode took the chalice.")
    Rumor.objects.update(claims=[])  # As version 0.1.0 stored it.
    Note.objects.all().delete()
    assert get_stances(village, "bram") == ["believed"]

    tell(village, "bram", "Ode did not take the chalice.")

    assert get_stances(village, "bram") == ["disbelieved", "believed"]


def test_a_corrected_rumor_shows_only_its_new_words(village):
    tell(village, "marta", "Ode took the chalice.")
    [belief] = list_beliefs(village, "bram")

    village.caller.ask("PATCH", f"/api/v1/memories/{belief['memory']}/", {"text": "Ode is away."})

    assert [each["text"] for each in list_beliefs(village, "bram")] == ["Ode is away."]


def test_a_discreet_character_names_its_teller_only_to_one_it_trusts(village):
    tell(village, "marta", "Ode took the chalice.")
    village.chat("bram", "Who told you?")
    assert "Hearsay from Marta" in village.prompt
    Persona.objects.filter(slug="bram").update(discretion=0.9)

    village.chat("bram", "Who told you?")

    assert "Marta" not in village.prompt
    set_trust(village, "bram", 0.8)
    village.chat("bram", "Who told you?")
    assert "Hearsay from Marta" in village.prompt


def test_each_new_belief_and_change_of_stance_is_announced_with_what_to_cite(village, announced):
    tell(village, "marta", "Ode took the chalice.")
    assert [(b.origin, b.stance) for b in announced] == [
        ("told", "believed"),
        ("rumor", "believed"),
    ]
    announced.clear()
    set_trust(village, "marta", -0.8)
    assert [(b.origin, b.stance) for b in announced] == [("told", "doubted")]
    announced.clear()

    denial = tell(village, "marta", "Ode did not take the chalice.")

    [lost] = [b for b in announced if b.origin == "rumor" and b.stance == "disbelieved"]
    announced.clear()
    village.undo(conversation=denial["conversation"])
    assert Provenance.objects.filter(pk__in=dict(lost.citations), withdrawn=True).exists()
    assert (lost.id, "believed") in [(b.id, b.stance) for b in announced if b.origin == "rumor"]


def test_an_unknown_character_has_no_beliefs_to_list(village):
    path = f"/api/v1/beliefs/?adventure={village.id}"

    assert village.caller.send("GET", f"{path}&npc=nobody").status_code == 404
    assert village.caller.send("GET", path).status_code == 400


def test_one_source_through_two_tellers_is_worth_less_than_two_sources():
    one, same, other = (Evidence(False, 0.8, *names) for names in ("ma", "ia", "ib"))

    confidences = [judge(each)[False].confidence for each in ([one], [one, same], [one, other])]

    assert confidences[0] < confidences[1] < confidences[2] < 1


def test_a_deed_moves_its_victim_most_then_onlookers_then_those_who_hear_of_it(village):
    act(village, "stab Marta")

    marta, ilse, bram, ode = (get_trust(village, npc) for npc in PLACES)

    assert marta < -0.4
    assert marta < ilse < bram < ode == 0
    assert get_feeling(village, "marta")["mood"] == "angry"
    village.chat("bram", "Good morning.")
    assert "You think worse of ana for what you heard: ana stabbed Marta." in village.prompt


def test_a_reputation_goes_while_its_rumor_is_not_believed(village):
    act(village, "stab Marta")
    before = get_trust(village, "bram")

    denial = act(village, "I never stabbed her.", "say", place="the bakery")

    assert get_trust(village, "bram") == 0 > before
    village.undo(player_id="ana")
    assert denial["turn_id"] not in [turn["id"] for turn in village.turns]
    assert get_trust(village, "bram") == before


def test_a_reply_that_repeats_a_reason_goes_with_its_deed(village):
    act(village, "stab Marta")
    village.chat("bram", "Good morning.", reply="They say that you stabbed Marta.")

    village.undo(player_id="ana")

    village.chat("bram", "Well?")
    assert "stabbed" not in village.prompt


def test_characters_have_feelings_about_each_other(village):
    act(village, "wait", reply="Ode slips the chalice into his coat.")
    village.caller.ask("PATCH", f"{village.url}npcs/ode", {"place": "the inn"})

    act(village, "Well?", "say", to="marta")

    assert any("You are guarded with Ode." in prompt for prompt in village.model.prompts)
    assert any("worse of Ode for this: Ode took the" in p for p in village.model.prompts)
    assert get_trust(village, "marta") == 0


def test_a_reading_takes_the_place_of_the_first_guess(village):
    village.chat("marta", "Shut up, you liar.")
    assert get_trust(village, "marta") < 0
    settle(village)
    assert get_trust(village, "marta") == 0

    tell(village, "marta", "You worthless idiot! *I stab Marta*")
    act(village, "stab Marta", player_id="ana", place="the docks")

    assert -0.55 < get_trust(village, "marta") < -0.45


def test_with_no_model_every_witness_is_moved_once(game):
    people(game)
    game.act("say", "*I stab you and burn your house down*", to="marta", player_id="ana")
    guess = get_trust(game, "marta")

    settle(game)

    assert get_trust(game, "marta") == guess < get_trust(game, "ilse") < get_trust(game, "bram") < 0


@pytest.mark.parametrize(
    ("line", "least", "most"),
    [
        ("*stabs her and burns her house down*", -1, -0.25),
        ("*throws myself between you and the blade*", 0.25, 1),
        ("my boss is an idiot", 0, 0),
        ("what kind of tea is that", 0, 0),
    ],
)
def test_trust_follows_what_is_done_to_the_listener(game, line, least, most):
    game.add_npc("marta")

    game.chat("marta", line)

    assert least <= get_trust(game, "marta") <= most


LINES = (
    ("say", "Ode took the chalice."),
    ("say", "Ode did not take the chalice."),
    ("say", "I never stabbed Marta."),
    ("say", "I live in Oakford."),
    ("say", "I moved to Saltmere."),
    ("do", "stab Marta"),
    ("do", "mend the roof"),
)


def describe_minds(game):
    fields = ("text", "origin", "chain", "confidence", "stance")
    return {
        npc: (
            [[belief[name] for name in fields] for belief in list_beliefs(game, npc)],
            get_feeling(game, npc)["mood"],
            pytest.approx(get_trust(game, npc), abs=1e-3),
        )
        for npc in PLACES
    }


@pytest.mark.parametrize("seed", range(2))
def test_undo_redo_forget_and_fork_leave_minds_as_a_replay_would(village, announced, seed):
    game, luck, path, undone = village, Random(seed), [], []
    steps = luck.choices(["act", "undo", "redo", "forget", "fork"], [10, 3, 2, 2, 1], k=14)
    for step in ["act"] * 3 + steps:
        if step == "act":
            mode, text = luck.choice(LINES)
            path.append(
                {"mode": mode, "text": text, "player_id": luck.choice(["ana", "ana", "bo"])}
            )
            if mode == "do" or " I " in f" {text}":
                path[-1]["player_id"] = "ana"
            act(game, **path[-1])
            undone.clear()
        elif step == "undo" and path:
            game.undo(player_id=path[-1]["player_id"])
            undone.append(path.pop())
        elif step == "redo" and undone:
            path.append(undone.pop())
            game.redo(player_id=path[-1]["player_id"])
        elif step == "forget" and path:
            number = luck.randrange(len(path))
            turn_id = game.turns[2 * number + 1]["id"]
            for memory in [m for npc in PLACES for m in game.memories(npc) if m["turn"] == turn_id]:
                game.forget(memory)
            path[number] |= {"mode": "do", "text": "wait"}
        elif step == "fork" and path[1:]:
            path.pop()
            game = game.fork(turn_id=game.turns[2 * len(path)]["id"])
            undone.clear()
        settle(game)

    replay = people(Game.start(game.model))
    for action in path:
        act(replay, **action)

    assert describe_minds(game) == describe_minds(replay)
    assert announced


def test_a_fork_from_before_a_denial_has_the_feelings_that_it_cancelled(village):
    deed = act(village, "stab Marta")
    before = get_trust(village, "bram")
    act(village, "I never stabbed her.", "say", place="the bakery")

    fork = village.fork(turn_id=deed["turn_id"])

    assert get_trust(fork, "bram") == before < get_trust(village, "bram") == 0


@pytest.mark.parametrize("fate", ["stands", "undone", "whispered"])
def test_small_talk_is_a_denial_only_of_a_claim_that_counts_and_is_as_public(game, fate):
    people(game)
    mode = "whisper" if fate == "whispered" else "say"
    act(game, "Bram has the chalice.", mode, to="marta", reply="Hm.")
    if fate == "undone":
        game.undo(player_id="ana")

    act(game, SMALL_DENIAL, "say", to="marta", reply="Hm.")

    heard = [each["text"] for each in list_beliefs(game, "bram", player_id="ana")]
    assert any(SMALL_DENIAL in text for text in heard) == (fate == "stands")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plans.")
def test_a_reading_looks_for_earlier_claims_and_guesses_only_in_its_adventure(game):
    people(game)
    lookups = []

    def note(execute, sql, params, many, context):
        if ' AS "known"' in sql or ('FROM "personas_feeling"' in sql and ' AS "cited"' in sql):
            lookups.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(note):
        act(game, "*I stab you and burn your house down* Bram took the chalice.", "say", to="marta")

    assert len(lookups) >= 3
    for sql, params in lookups:
        with connection.cursor() as cursor:
            plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}", params).fetchall())
        assert "(adventure_id=?)" in plan
        assert not [each for each in ("SCAN", "(conversation_id=?)", "rowid>") if each in plan]
