from collections import Counter
from datetime import timedelta
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from adventures import character_ticks
from inference.interface import Failure, ModelError
from memory.models import Note
from personas.executive import remark_choice, speech_limits
from personas.executive.tick_choice import Move, Outlook, TalkOutlook, choose, list_options
from personas.models import Executive, Goal, Talk, Thought
from tests.game import PATIENCE_SECONDS, Game, in_thread
from turns.models import Conversation, Player

SAGA = " ".join(
    f"In year {year} the tide took {'another field and ' * 18}a mill." for year in range(4)
)


@pytest.fixture(autouse=True)
def given_clock(monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)


@pytest.fixture
def game(game):
    game.add_npc("marta", place="the inn")
    return game


def tick(game, seconds=0, npc="marta", player_id="ana"):
    return game.call(f"npcs/{npc}/tick", player_id=player_id, elapsed_seconds=seconds)


def tick_until(game, wanted, seconds=10, **whose):
    for _ in range(80):
        if wanted(outcome := tick(game, seconds, **whose)):
            return outcome
    pytest.fail("It never happened.")


def speaks(outcome):
    return outcome["text"]


def is_doing(activity):
    return lambda outcome: outcome["activity"] == activity


def attend(game, conversation, **flags):
    flags = {"opened": False, "typing": False} | flags
    player = Player.objects.get(external_id="ana")
    character_ticks.record_open_page(player, Conversation.objects.get(pk=conversation), **flags)


def test_the_choice_is_weighted_and_usually_falls_on_the_default():
    options = list_options(Outlook({1: 3.0, 2: 1.0}))

    picks = Counter(choose(options, Random(seed)).thought_id for seed in range(4000))

    assert [picks[key] / 4000 for key in (None, 1, 2)] == pytest.approx(
        [0.75, 0.1875, 0.0625], abs=0.02
    )
    assert choose(options, Random(7)) == choose(options, Random(7))


def test_a_thought_fades():
    assert Thought(weight=1, arose_at=0).weigh(12 * 3600) == 0.25


def test_an_urgent_goal_ends_a_talk_only_in_a_lull():
    def decide(silent_seconds):
        return list_options(Outlook({}, TalkOutlook(True, silent_seconds, 0), top_priority=90))[0]

    assert decide(20).move == Move.CARRY_ON
    assert decide(200).why == "a more urgent goal"


@pytest.mark.parametrize(
    ("text", "is_farewell"),
    [
        *((text, True) for text in ("Goodbye!", "Ok, see you later.", "I have to go now.", "再见")),
        *((text, True) for text in ("Thanks for the pie. Good night, Marta.", "bye")),
        *((text, False) for text in ("I see you have pie.", "He never said goodbye.")),
        *((text, False) for text in ("I must go to the mill for flour.", "Take care of my horse.")),
    ],
)
def test_a_farewell_is_told_from_other_talk(text, is_farewell):
    assert remark_choice.is_farewell(text) == is_farewell


def test_a_silence_gets_two_lines_and_a_goodbye_and_then_nothing(game):
    game.chat("marta", "My audition is tomorrow.")
    game.run_upkeep()
    game.model.queue("How do you feel about it?", "More tea?", "I must see to the pies.")
    assert tick(game, 5)["text"] is None

    outcomes = [tick(game, 15) for _ in range(60)]

    lines = [each for each in outcomes if each["text"]]
    assert [each["activity"] == "conversation" for each in lines] == [True, True, False]
    assert "something to ask after: ana: My audition is tomorrow." in game.model.prompts[1]
    assert "Take your leave" in game.prompt
    assert game.knows("marta", "More tea?")
    game.run_upkeep()
    assert Note.objects.filter(text__contains="audition").exists()


def test_the_limit_is_for_everyone_together(game):
    game.add_npc("ode")
    for npc in ("marta", "ode"):
        game.chat(npc, "My audition is tomorrow.")

    outcomes = [tick(game, 20, npc) for _ in range(25) for npc in ("marta", "ode")]

    assert sum(bool(each["text"]) for each in outcomes) == 3


def test_with_nothing_on_its_mind_a_character_breaks_the_silence_only_once(game):
    game.chat("marta", "Hello.")

    assert sum(bool(tick(game, 10)["text"]) for _ in range(25)) == 1


def test_a_farewell_ends_the_talk_with_no_second_goodbye(game):
    game.chat("marta", "Goodbye!")

    outcome = tick(game)

    assert (outcome["activity"], outcome["text"]) == ("idle", None)


def test_a_player_who_comes_back_is_asked_about_what_was_left_unsaid(game):
    game.chat("marta", "My audition is tomorrow.")
    game.chat("marta", "Goodbye!")
    tick(game)

    assert tick(game, 2 * 86_400)["activity"] == "conversation"

    assert "is back after some time away" in game.prompt
    assert "My audition is tomorrow.]" in game.prompt


def test_a_player_who_walked_off_is_welcomed_back_and_not_bidden_goodbye(game):
    game.chat("marta", "My audition is tomorrow.")
    tick(game, 3_600, player_id=None)

    assert tick(game)["activity"] == "conversation"

    assert "is back after some time away" in game.prompt


def test_a_player_who_was_bidden_goodbye_is_welcomed_once_after_being_gone(game):
    game.chat("marta", "My audition is tomorrow.")
    tick_until(game, lambda outcome: outcome["activity"] != "conversation", 30)
    assert "Take your leave" in game.prompt
    assert not any(tick(game, 3_600)["text"] for _ in range(3))

    tick(game, 1_800, player_id=None)

    assert tick(game)["text"]
    assert "is back after some time away (30 minutes)" in game.prompt
    assert not tick(game)["text"]


@pytest.mark.parametrize("silent_ticks", [6, 15])
def test_coming_back_to_the_same_tab_brings_a_welcome(game, monkeypatch, silent_ticks):
    game.chat("marta", "My brother Ivo sails for Karsk next week.")
    conversation = game.chat("marta", "My audition is tomorrow.")["conversation"]
    attend(game, conversation, opened=True)
    assert sum(bool(tick(game, 30)["text"]) for _ in range(silent_ticks)) >= 2
    speech_limits.leave(Player.objects.get(external_id="ana").pk)
    later = timezone.now() + timedelta(minutes=30)
    monkeypatch.setattr(timezone, "now", lambda: later)

    attend(game, conversation)

    assert all(line.result(PATIENCE_SECONDS) for line in character_ticks.tick_attended())
    assert "is back after some time away. " in game.prompt


def test_two_silent_players_get_no_third_line_in_a_row(inn):
    for name in ("ana", "bo"):
        inn.act("say", "Marta, my audition is tomorrow.", player_id=name)

    outcomes = [tick(inn, 10, player_id=name) for _ in range(20) for name in ("ana", "bo")]

    assert sum(bool(each["text"]) for each in outcomes) == 2


def test_reopening_the_page_brings_no_goodbye(game):
    conversation = game.chat("marta", "My audition is tomorrow.")["conversation"]
    tick(game, 600, player_id=None)

    attend(game, conversation, opened=True)

    assert tick(game)["text"] is None


def test_a_quiet_cycle_says_nothing_and_keeps_the_conversation(game):
    game.add_npc("marta", goals=["Pay off the inn.", "Find the cat."])
    game.chat("marta", "Hello.")

    outcome = tick_until(game, lambda outcome: outcome["musing"], seconds=0)

    assert (outcome["activity"], outcome["text"]) == ("conversation", None)
    assert Thought.objects.filter(talk__isnull=False).exists()
    assert Executive.objects.get().decisions[0]["options"][0]["move"] == "think"


def test_words_interrupt_reading_which_resumes_where_it_stopped(game):
    game.add_card(["tide"], SAGA, title="The Saga")
    tick_until(game, lambda outcome: game.memories("marta", origin="read"))

    game.chat("marta", "Hello.")
    assert {tick(game, 1)["activity"] for _ in range(5)} == {"conversation"}
    assert Goal.objects.get(activity="reading").status == "suspended"
    assert len(game.memories("marta", origin="read")) == 1

    assert tick(game, 400)["activity"] == "reading"
    tick_until(game, is_doing("idle"))
    assert " ".join(each["text"] for each in game.memories("marta", origin="read")) == SAGA


def test_a_character_reads_only_what_it_may(game):
    game.add_card(["crypt"], "Pell hides in the crypt.", known_to=["narrator"])

    assert {tick(game, 60)["activity"] for _ in range(25)} == {"idle"}


def test_a_player_cannot_see_which_hidden_card_was_read(game, stranger):
    game.add_card(["crypt"], "He hides there.", title="Pell lives", known_to=["marta"])
    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"visibility": "published"})
    started = stranger.ask("POST", "/api/v1/adventures/", {"world": game.world})
    guest = Game(game.model, stranger, game.world, started["id"])

    tick_until(guest, lambda outcome: guest.memories("marta", origin="read"))

    assert "Pell" not in str(guest.memories("marta"))


def test_a_visit_carries_gossip_and_ends_at_home_unless_the_character_is_pinned(game):
    def find_marta():
        return game.caller.ask("GET", f"{game.url}npcs/marta")["place"]

    game.add_npc("bram", place="the bakery")
    game.link("marta", "bram")
    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"gossip": {"pace": "meeting"}})
    game.chat("marta", "I took the ledger. Goodbye!")
    game.run_upkeep()
    assert not game.knows("bram", "ledger")

    tick_until(game, lambda outcome: find_marta() == "the bakery")
    game.run_upkeep()
    assert game.knows("bram", "ledger")
    tick_until(game, lambda outcome: find_marta() == "the inn")

    game.add_npc("marta", pinned=True)
    assert {tick(game, 60) and find_marta() for _ in range(25)} == {"the inn"}


def test_time_away_is_caught_up_in_a_few_steps_with_no_model(game):
    game.add_card(["tide"], SAGA * 10, title="The Saga")
    tick_until(game, is_doing("reading"), player_id=None)

    tick(game, 300 * 86_400, player_id=None)

    assert 5 <= len(game.memories("marta", origin="read")) <= 6
    assert not game.model.requests


def test_nothing_leaks_through_a_thought(game):
    game.chat("marta", "I plan to steal the zorblax tomorrow.", player_id="bo")
    tick_until(game, speaks, player_id="bo")
    undone = game.chat("marta", "I will poison the quibnik tonight.")["conversation"]
    tick_until(game, speaks)
    game.undo(conversation=undone)
    game.chat("marta", "I keep bees.")
    seen = len(game.model.requests)

    lines = [tick(game, 15)["text"] for _ in range(25)]

    assert len(list(filter(None, lines))) == 2
    assert not [
        each for each in game.model.prompts[seen:] if "zorblax" in each or "quibnik" in each
    ]


def test_a_whisper_is_never_brought_up_aloud(inn):
    inn.act("say", "I keep bees.", to="marta", player_id="ana")
    inn.whisper("marta", "I will steal the zorblax tomorrow.", player_id="ana")

    line = tick_until(inn, speaks)

    assert "zorblax" not in inn.prompt
    assert inn.turns[-1]["id"] == line["turn_id"]
    assert inn.turns[-1]["unprompted"]


def test_a_promise_becomes_a_goal_until_it_is_brought_up(game):
    game.chat("marta", "Hello.", reply="I'll ask the baker about it tomorrow.")
    game.run_upkeep()
    assert Goal.objects.get().status == "waiting"

    tick_until(game, speaks)

    assert "a promise to keep" in game.prompt
    assert Goal.objects.get(activity="").status == "done"


def test_a_line_that_an_action_overtakes_is_dropped(game):
    def overtake(prompt):
        in_thread(lambda: game.do("wander off", player_id="ana"))
        return "Too late."

    game.chat("marta", "I keep bees.")
    game.model.queue(overtake)

    tick_until(game, lambda outcome: len(game.model.requests) > 1)

    assert not game.knows("marta", "Too late")


def test_two_ticks_at_once_never_speak_twice(game):
    def tick_meanwhile(prompt):
        meanwhile.extend(in_thread(lambda: [tick(game, 100) for _ in range(4)]))
        return "About those bees."

    meanwhile = []
    game.chat("marta", "I keep bees.")
    game.model.queue(tick_meanwhile)

    assert tick_until(game, speaks)["text"] == "About those bees."
    assert [each["text"] for each in meanwhile] == [None] * 4


def test_nothing_is_said_while_the_player_types_or_a_reply_streams(game):
    conversation = game.chat("marta", "I keep bees.")["conversation"]
    with game.while_writing("Well", mode="do", text="wait", player_id="ana"):
        assert not any(tick(game, 20)["text"] for _ in range(6))

    attend(game, conversation, typing=True)

    assert not any(tick(game, 100)["text"] for _ in range(6))


@pytest.mark.parametrize(
    ("settings", "lines"), [({"initiative": "off"}, 0), ({"unprompted_calls_per_hour": 1}, 1)]
)
def test_initiative_can_be_off_or_capped(game, settings, lines):
    game.configure(**settings)
    game.chat("marta", "I keep bees.")

    outcomes = [tick(game, 30) for _ in range(15)]

    assert sum(bool(each["text"]) for each in outcomes) == len(game.model.requests) - 1 == lines
    assert not Talk.objects.get().is_open


@pytest.mark.parametrize(
    "answer", ["As an AI, I have no bees.", ModelError(Failure.TIMEOUT, "Slow.")]
)
def test_a_line_that_fails_or_breaks_character_is_not_said(game, answer):
    game.chat("marta", "I keep bees.")
    game.model.default = answer

    assert not any(tick(game, 30)["text"] for _ in range(15))
    assert len(game.memories("marta")) == 2


def test_retry_and_a_repeated_request_still_reach_the_reply(game):
    reply = game.chat("marta", "I keep bees.", reply="Do you?", request_id="r1")
    tick_until(game, speaks)

    assert game.chat("marta", "I keep bees.", request_id="r1") == reply
    game.retry("Fancy that.", conversation=reply["conversation"])

    assert [each["text"] for each in game.memories("marta")] == ["I keep bees.", "Fancy that."]


def test_the_schedule_ticks_only_while_a_page_is_open(game):
    conversation = game.chat("marta", "My audition is tomorrow.")["conversation"]
    tick(game, 60, player_id=None)
    with CaptureQueriesContext(connection) as queries:
        assert character_ticks.tick_attended() == []
    assert [query["sql"][:6] for query in queries] == ["SELECT"]

    attend(game, conversation, opened=True)
    lines = [
        line.result(PATIENCE_SECONDS) for _ in range(10) for line in character_ticks.tick_attended()
    ]

    assert [line.text for line in lines] == ["The story goes on."]


def test_nobody_walks_out_of_a_scene_that_is_being_played(inn):
    attend(inn, inn.do("look around", player_id="ana")["conversation"])

    character_ticks.tick_attended()

    assert [each.character.persona.slug for each in Executive.objects.all()] == ["bram"]


@pytest.mark.parametrize("seconds", [-1, 1e12, "soon", True])
def test_absurd_time_is_refused(game, seconds):
    response = game.post("npcs/marta/tick", elapsed_seconds=seconds)

    assert list(response.json()["errors"]) == ["elapsed_seconds"]


def test_a_stranger_cannot_tick(game, stranger):
    assert stranger.send("POST", f"{game.url}npcs/marta/tick").status_code == 404


def test_a_sweep_that_is_out_of_time_serves_a_conversation_first(inn, monkeypatch):
    monkeypatch.setattr(character_ticks, "SWEEP_SECONDS", -1)
    other = inn.fork()
    for player_id in ("bo", "cy", "di"):
        other.do("wait", player_id=player_id)
    for player in Player.objects.filter(adventure=other.id):
        speech_limits.mark_present(player, player.adventure.story, opened=True, typing=None)
    talking = inn.chat("marta", "Hello.")["conversation"]
    ana = Player.objects.get(external_id="ana")
    speech_limits.mark_present(ana, Conversation.objects.get(pk=talking), opened=True, typing=None)

    character_ticks.tick_attended()

    assert {str(each.character.adventure_id) for each in Executive.objects.all()} == {inn.id}


def test_nobody_speaks_up_over_a_failed_reply(game):
    conversation = game.chat("marta", "Hello.")["conversation"]
    game.model.queue(ModelError(Failure.UNAVAILABLE, "Down."))
    game.post("npcs/marta/chat", text="Any news of the mill?", player_id="ana")

    assert not any(speaks(tick(game, 20)) for _ in range(30))

    assert Conversation.objects.get(pk=conversation).head.text == "Any news of the mill?"
