"""An adventure's model settings: what they default to, and that they fit the model's window."""

import pytest

from inference.tokens import count_tokens
from tests.scripted import join_prompt

LONG_LINE = "The road winds on through the hills, past one farm after another. " * 12


def read_settings(game):
    return game.caller.ask("GET", game.resource)


def measure(request):
    return count_tokens(join_prompt(request)) + request.max_tokens


@pytest.mark.parametrize(
    ("traits", "context", "replies"),
    [
        ({}, 4_000, [300, 700, 1_500]),
        ({"window_tokens": 200_000}, 8_000, [300, 700, 1_500]),
        ({"built_in": True, "window_tokens": 8_192}, 3_000, [300, 700, 1_500]),
        ({"built_in": True, "small": True, "window_tokens": 4_096}, 1_600, [80, 130, 220]),
    ],
)
def test_the_defaults_follow_the_model_and_the_chosen_length(game, traits, context, replies):
    vars(game.model).update(traits)
    assert read_settings(game)["reply_length"] == "medium"

    chosen = [game.configure(reply_length=length) for length in ("short", "medium", "long")]

    assert [each["response_tokens"] for each in chosen] == replies
    assert {each["context_tokens"] for each in chosen} == {context}


def test_the_lengths_still_differ_in_a_narrow_window(game):
    game.model.window_tokens = 2_048

    short, medium, long = (
        game.configure(reply_length=length) for length in ("short", "medium", "long")
    )

    assert short["response_tokens"] < medium["response_tokens"] < long["response_tokens"]
    assert long["context_tokens"] > 1_000
    assert long["limits"]["lowered"] == {}


def test_a_token_limit_wins_over_the_length(game):
    game.configure(reply_length="long", response_tokens=55)

    game.do("wait")

    assert game.model.requests[-1].max_tokens == 55


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"context_tokens": 2_048},
        {"context_tokens": 100_000, "reply_length": "long"},
        {"context_tokens": 100_000, "response_tokens": 16_000},
    ],
)
def test_the_narrators_prompt_and_reply_fit_the_window(game, settings):
    game.model.window_tokens = 2_048
    limits = game.configure(**settings)["limits"]

    for _ in range(8):
        game.do("walk on", reply=LONG_LINE)

    assert 1_400 < max(map(measure, game.model.requests)) < 1_850
    assert limits["input_tokens"] + limits["output_tokens"] < 1_850
    assert game.model.requests[-1].max_tokens == limits["output_tokens"]


@pytest.mark.parametrize(("asked", "given"), [(40, 40), (800, 800), (16_000, 945)])
def test_a_callers_own_limit_fits_the_window(game, asked, given):
    game.model.window_tokens = 2_048
    game.add_npc("marta")

    for _ in range(6):
        game.chat("marta", LONG_LINE, max_tokens=asked)

    assert max(map(measure, game.model.requests)) < 1_850
    assert game.model.requests[-1].max_tokens == given


def test_the_settings_say_what_was_lowered_and_a_larger_model_gets_it_back(game):
    game.model.window_tokens = 2_048

    narrow = game.configure(context_tokens=2_048, response_tokens=300)
    game.model.window_tokens = 32_000
    wide = read_settings(game)

    assert (narrow["context_tokens"], narrow["response_tokens"]) == (1_511, 300)
    assert narrow["limits"]["window_tokens"] == 2_048
    assert narrow["limits"]["lowered"] == {"context_tokens": 2_048}
    assert (wide["context_tokens"], wide["limits"]["lowered"]) == (2_048, {})
