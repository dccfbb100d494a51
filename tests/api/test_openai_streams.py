"""A `/v1` stream can't take text back, so the client and the character must agree on it."""

import asyncio
import re

import openai
import pytest

from inference.interface import Chunk, Finished, Reset, Usage
from personas.models import Breach
from tests.api.test_openai import FrontEnd
from tests.scripted import CutOff
from turns.replies import streaming

BREACH = "A fine day. But as an AI language model I have no days."


@pytest.fixture
def front(game, monkeypatch):
    monkeypatch.setattr(streaming, "_starting_over", set())
    front = FrontEnd(game)
    game.add_npc("marta", fallback_line="More pie?")
    return front


@pytest.mark.parametrize(
    ("answers", "text"),
    [
        ([BREACH, "Come in."], "A fine day. Come in."),
        ([BREACH, "A fine day. Come in."], "A fine day. Come in."),
        ([BREACH, "[emote: calm]"], "A fine day."),
        ([BREACH, "I am an AI."], "A fine day. More pie?"),
        (["As an AI, I have no days. None.", "Come in."], "Come in."),
        (["A fine day.\nana: It is.", "Come in."], "A fine day. Come in."),
    ],
)
def test_rejected_words_never_go_out_and_the_rest_is_stored_as_sent(front, game, answers, text):
    game.model.queue(*answers)

    assert front.stream("How is your day?")[0] == text

    assert front.stored == ["How is your day?", text]
    assert Breach.objects.exists()


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (CutOff("One. Two! And th"), "One. Two!"),
        (CutOff("One.\nthe tide\nand th"), "One.\nthe tide"),
        (CutOff("*She nods. She wal"), "*She nods.*"),
        ("Marta (to ana): One. [emote: wary] Two.\nNarrator: Three.", "One. Two."),
        ('{"text": "One. Two. Three.", "emote": "wary"}', "One. Two. Three."),
        ("One.\n\n```\nKEEP OUT\n```", "One.\n\n```\nKEEP OUT\n```"),
    ],
)
def test_tidying_never_takes_back_what_was_sent(front, answer, text):
    assert front.stream("Well?", reply=answer)[0] == text

    assert front.stored == ["Well?", text]


def test_a_model_that_starts_over_is_an_error_and_is_then_held_back(front, game, monkeypatch):
    async def reason_then_answer(request):
        for word in re.findall(r"\s*\S+", "They want a room. I should agree."):
            yield Chunk(word)
            await asyncio.sleep(0.01)
        yield Reset()
        yield Chunk("Upstairs.")
        yield Finished("Upstairs.", "scripted", Usage())

    monkeypatch.setattr(game.model, "stream", reason_then_answer)

    with pytest.raises(openai.APIError, match="started its reply over"):
        front.stream("A room?")
    assert front.stored == ["A room?"]

    assert front.stream("A room?")[0] == "Upstairs."
    assert front.stream("A room?", "Upstairs.", "Where?")[0] == "Upstairs."
    assert front.stored == ["A room?", "Upstairs.", "Where?", "Upstairs."]
