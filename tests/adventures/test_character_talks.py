"""Two characters talk to each other: when asked, and unprompted."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from adventures import character_ticks
from inference.interface import Failure, ModelError
from memory.models import Note
from personas.executive import speech_limits
from personas.models import Persona
from tests.adventures.sharing.friends import bring_in
from tests.game import PATIENCE_SECONDS
from turns.models import ModelCall, Player, Turn


def talk(game, *lines, npc="marta", to="ode", **more):
    game.model.queue(*lines)
    return game.call(f"npcs/{npc}/talk", to=to, lines=len(lines), **more)


def test_they_take_turns_and_the_player_overhears(inn):
    said = talk(inn, "The ferry sank.", "Who was aboard?", "Only the goat.")["turns"]

    assert [(each["speaker"], each["text"]) for each in said] == [
        ("Marta", "The ferry sank."),
        ("Ode", "Who was aboard?"),
        ("Marta", "Only the goat."),
    ]
    assert inn.story[1:] == [each["text"] for each in said]
    assert len(inn.model.requests) == 3
    assert "You are Ode" in inn.model.prompts[1]
    assert "talking with: Marta" in inn.model.prompts[1]
    assert "The ferry sank." in inn.model.prompts[1]
    assert inn.knows("ode", "goat")
    assert inn.knows(None, "goat")
    assert not inn.knows("bram", "goat")


def test_each_prompt_holds_only_what_is_public_in_its_own_mind(inn):
    inn.call("npcs/marta/observe", events=[{"speaker": "", "text": "Ode's zeppelin burns."}])
    inn.whisper("marta", "I buried the zircon with Ode.")
    inn.chat("marta", "Ode owes me a zither.", player_id=None)
    Persona.objects.filter(slug="marta").update(private_knowledge="Ode is a zealot.")
    inn.run_upkeep()

    talk(inn, "Well.", "Well what?")

    martas, odes = inn.model.prompts[-2:]
    assert "zeppelin" in martas
    assert "zeppelin" not in odes
    assert not any(word in martas + odes for word in ("zircon", "zither", "zealot"))


def test_what_is_said_is_read_into_claims_and_undone_whole(inn, upkeep_model):
    claim = {"turn": 1, "quote": "ferry sank", "text": "The ferry sank.", "kind": "event"}
    upkeep_model.default = json.dumps({"claims": [claim]})
    talk(inn, "The ferry sank.", "Alas.")
    inn.do("go to the bakery")
    inn.run_upkeep()
    odes = Note.objects.filter(thread__mind__character__persona__slug="ode", kind="event")
    assert [note.provenance.counts for note in odes.all()] == [True]

    inn.undo()
    inn.undo()

    assert inn.story[1:] == []
    assert not inn.knows("ode", "ferry")
    assert [note.provenance.counts for note in odes.all()] == [False]
    inn.redo()
    assert inn.story[1:] == ["The ferry sank.", "Alas."]


def test_retry_writes_the_whole_talk_again_in_a_fork_too(inn):
    talk(inn, "Rain.", "Aye.")
    fork = inn.fork()
    fork.model.queue("Snow.", "Nay.")

    fork.retry()

    assert [(each["speaker"], each["text"]) for each in fork.turns[1:]] == [
        ("Marta", "Snow."),
        ("Ode", "Nay."),
    ]


def test_away_from_the_scene_only_those_there_hear_it(inn):
    inn.add_npc("wren", place="the bakery")

    answer = talk(inn, "The flour is chalk.", "Hush.", npc="bram", to="wren")

    assert inn.story[1:] == []
    assert inn.knows("wren", "chalk")
    assert not inn.knows("marta", "chalk")
    assert not inn.knows(None, "chalk")
    assert "chalk" in inn.prompt
    assert "earshot" not in inn.prompt
    inn.run_upkeep()
    assert inn.fork().knows("wren", "chalk")
    inn.undo(conversation=answer["conversation"])
    assert not inn.knows("wren", "chalk")


def test_only_the_owners_whole_feed_has_a_talk_away_from_the_scene(inn):
    def read_lines(game, **query):
        return [e["text"] for e in game.read_events(**query)["events"] if e["type"] == "spoke"]

    inn.add_npc("wren", place="the bakery")
    guest = bring_in(inn, "Gil")
    talk(inn, "The flour is chalk.", npc="bram", to="wren")
    talk(inn, "Rain.")

    assert read_lines(inn) == ["The flour is chalk.", "Rain."]
    assert read_lines(guest) == read_lines(inn, player_id="ana") == ["Rain."]


def test_a_repeated_request_costs_nothing(inn):
    first = talk(inn, "Rain.", "Aye.", request_id="r1")

    assert inn.call("npcs/marta/talk", to="ode", lines=2, request_id="r1") == first
    assert len(inn.model.requests) == 2


def test_a_failure_keeps_the_lines_before_it(inn):
    answer = talk(inn, "Rain.", ModelError(Failure.UNAVAILABLE, "Down."), "Never said.")

    assert [each["text"] for each in answer["turns"]] == ["Rain."]
    assert "Ode didn't answer" in answer["warnings"][0]
    assert inn.status["writing"] is None


def test_stop_ends_the_talk(inn):
    with inn.while_writing("Rain. And", "npcs/marta/talk", to="ode", lines=8) as pending:
        assert inn.post("npcs/ode/talk", to="marta").status_code == 409
        inn.call("stop")
        assert len(pending.result(PATIENCE_SECONDS).json()["turns"]) == 1

    assert len(inn.model.requests) == 1


def test_a_bad_request_is_refused_before_anything_is_stored(inn):
    refusals = [
        ("nobody", {"to": "ode"}, 404),
        ("marta", {"to": "nobody"}, 404),
        ("marta", {"to": "marta"}, 400),
        ("marta", {}, 400),
        ("marta", {"to": "bram"}, 409),
        *(("marta", {"to": "ode", "lines": lines}, 400) for lines in (0, 13, "many", True)),
    ]

    for npc, body, status in refusals:
        assert inn.post(f"npcs/{npc}/talk", **body).status_code == status, body

    assert Turn.objects.count() == 1
    assert not inn.model.requests


def watch_in_silence(game, seconds, *, typing=None):
    """Sweep a few times with the story on screen, and return the lines that nobody asked for."""
    Turn.objects.update(at=timezone.now() - timedelta(seconds=seconds))
    player = Player.objects.get(adventure=game.id)
    for _ in range(3):
        speech_limits.mark_present(player, player.adventure.story, opened=True, typing=typing)
        for line in character_ticks.tick_attended():
            line.result(PATIENCE_SECONDS)
    return [each for each in game.turns if each["unprompted"]]


def test_a_long_silence_brings_one_exchange_which_undo_takes_back(inn):
    inn.do("sit by the fire")
    assert watch_in_silence(inn, 100) == []

    lines = watch_in_silence(inn, 140)

    assert {(each["speaker"], each["addressee"]) for each in lines} == {
        ("Marta", "Ode"),
        ("Ode", "Marta"),
    }
    assert len(watch_in_silence(inn, 140)) == 2
    assert ModelCall.objects.filter(purpose=speech_limits.PURPOSE).count() == 2
    inn.undo()
    assert inn.story[1:] == []


@pytest.mark.parametrize(
    ("settings", "seconds", "typing"),
    [
        ({"initiative": "off"}, 140, None),
        ({"unprompted_calls_per_hour": 1}, 140, None),
        ({}, 140, True),
        ({}, 3_600, None),
    ],
)
def test_nobody_starts_an_exchange_that_is_not_allowed(inn, settings, seconds, typing):
    inn.configure(**settings)
    inn.do("sit by the fire")

    assert watch_in_silence(inn, seconds, typing=typing) == []
    assert len(inn.model.requests) == 1
