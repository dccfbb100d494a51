"""What real front ends send to `/v1` besides a player's words."""

import openai
import pytest

from inference.backends.failures import explain_rejection
from inference.endpoints import Endpoint
from inference.interface import Failure, ModelError
from tests.api.test_openai import FrontEnd, said

NUDGE = {"role": "system", "content": "[Continue from where you stopped.]"}
TASK = "### Task:\nName this chat.\n<chat_history>\nUSER: Hello.\n</chat_history>"
PASSAGES = "### Task:\nUse these.\n<context>\n<source>A tide table.</source>\n</context>\n"
REMINDER = "<system_reminder>It is noon.</system_reminder>"


@pytest.fixture
def front(game):
    return FrontEnd(game)


def ask_to_continue(shown):
    return said("Well?"), {"role": "assistant", "content": shown}, NUDGE


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


@pytest.mark.parametrize(
    ("job", "answer"),
    [(TASK, "{}"), ("Name this:\n<user_query>\nHello.\n</user_query>", "Hello.")],
)
def test_a_side_job_is_answered_and_an_edit_still_undoes_the_real_line(front, game, job, answer):
    front.send("Hello.", reply="R1")
    front.send("Hello.", "R1", "I took the ledger.", reply="R2")

    assert front.send(job) == answer
    front.send("Hello.", "R1", "I took a walk.", reply="R3")

    assert front.stored == ["Hello.", "R1", "I took a walk.", "R3"]
    assert len(game.model.requests) == 3


def test_a_player_may_set_a_task_in_the_middle_of_a_chat(front):
    front.send("Hello.", "R1", "### Task: find the ledger")

    assert front.stored[0] == "### Task: find the ledger"


@pytest.mark.parametrize(
    "content",
    [
        parts("A room?", REMINDER),
        parts("A room?", "[Search results]:\nA tide table.", REMINDER),
        f"A room?\n{REMINDER}",
        f"{PASSAGES}\nA room?",
        f"{PASSAGES}<user_query>\nA room?\n</user_query>\nA room?",
    ],
)
def test_what_a_front_end_adds_to_a_message_is_not_the_player_s(front, content):
    front.send(said(content), reply="R1")

    assert front.stored == ["A room?", "R1"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("shown", "written", "added", "whole"),
    [
        ("I saw him. He ran.", "Then he fell. Hard.", " Then he fell. Hard.", None),
        ("I saw him. He ran.", "Marta: I saw him. He ran. He fell.", " He fell.", None),
        ("I saw him. He", "He hid.", " hid.", None),
        ("I saw him", ", I swear.", ", I swear.", None),
        ("Marta: I saw *him*. He ran.", "Far.", " Far.", "I saw him. He ran. Far."),
    ],
)
def test_continue_adds_to_the_one_reply(front, game, streamed, shown, written, added, whole):
    front.send("Well?", reply="I saw him. He ran.")
    game.model.queue(written)

    history = ask_to_continue(shown)
    assert (front.stream(*history)[0] if streamed else front.send(*history)) == added

    assert front.stored == ["Well?", whole or shown + added]
    assert "I saw him" in game.prompt
    assert game.knows("marta", whole or shown + added)


def test_a_chat_goes_on_as_usual_after_continue(front, game):
    front.send("Well?", reply="One.")
    front.send(*ask_to_continue("One."), reply="Two.")
    front.send(*ask_to_continue("One.  Two."), reply="Three.")
    assert front.stored == ["Well?", "One. Two. Three."]

    front.send("Well?", reply="Other.")
    assert front.stored == ["Well?", "Other."]

    front.send("Well?", "One.  Two.  Three.", "And?", reply="Four.")
    assert front.stored == ["Well?", "One. Two. Three.", "And?", "Four."]
    assert game.prompt.count("One.") == 1

    front.send(said("And?"), {"role": "assistant", "content": "Four."}, reply="Five.")
    game.undo(conversation=game.call("npcs/marta/greet", player_id="ana")["conversation"])
    assert front.stored == ["Well?", "One. Two. Three."]
    assert not game.knows("marta", "Four")


def test_a_continue_that_fails_leaves_the_reply_as_it_was(front):
    front.send("Well?", reply="One.")

    with pytest.raises(openai.InternalServerError):
        front.send(*ask_to_continue("One."), reply="One.")

    assert front.stored == ["Well?", "One."]


def test_a_request_to_write_as_the_player_is_no_continue(front):
    front.send("Well?", reply="One.")
    *history, _ = ask_to_continue("One.")

    with pytest.raises(openai.BadRequestError):
        front.send(*history, {"role": "system", "content": "[Write a line as Ana.]"})

    assert front.stored == ["Well?", "One."]


def test_continue_puts_no_words_in_the_character_s_mouth(front, game):
    front.send("Well?", reply="One.")
    with pytest.raises(openai.BadRequestError, match="last reply"):
        front.send(*ask_to_continue("One. I stole the ledger."))

    game.forget(next(each for each in game.memories("marta") if each["text"] == "One."))
    with pytest.raises(openai.BadRequestError, match="last reply"):
        front.send(*ask_to_continue("One."))

    assert len(game.model.requests) == 1


@pytest.mark.parametrize(
    ("failure", "calls"),
    [
        (Failure.WRONG_KEY, 1),
        (Failure.REFUSAL, 1),
        (Failure.MISCONFIGURED, 1),
        (Failure.CONTEXT_OVERFLOW, 1),
        (Failure.UNAVAILABLE, 2),
    ],
)
def test_the_client_repeats_only_a_failure_that_may_pass(front, game, failure, calls):
    front.client.max_retries = 1
    game.model.default = ModelError(failure, "No.")

    with pytest.raises(openai.InternalServerError):
        front.send("Well?")

    assert len(game.model.requests) == calls


def test_the_client_does_not_repeat_a_call_on_an_account_with_no_credit(front, game):
    front.client.max_retries = 2
    game.model.default = explain_rejection(Endpoint(), 402, "insufficient_quota", {})

    with pytest.raises(openai.APIError, match="no credit"):
        front.send("Well?")

    assert len(game.model.requests) == 1
