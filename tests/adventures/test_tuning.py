"""An adventure's model settings: what they default to, and that they fit the model's window."""

import pytest

from adventures.models import Adventure, World
from inference.interface import Usage
from inference.tokens import count_tokens
from tests import scripted
from tests.exchange.files import bring
from tests.exchange.test_archives import export_game, move
from tests.exchange.test_chats import HEADER, small_talk, write_chat
from tests.operations.freeze import FROZEN
from tests.scripted import join_prompt

SAMPLERS = {
    "top_p": 0.9,
    "top_k": 40,
    "min_p": 0.05,
    "repetition_penalty": 1.1,
    "frequency_penalty": 0,
    "presence_penalty": -0.5,
}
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
        ({"built_in": True, "small": True, "window_tokens": 4_096}, 2_100, [80, 130, 220]),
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


def start_layout(game, **body):
    return game.caller.ask("POST", "/api/v1/adventures/", body)["layout"]


def test_a_new_adventure_is_cached_unless_its_creator_chooses_classic(game):
    assert game.inspect(game.do("wait"))["layout"] == "cached"
    assert start_layout(game, premise="Fog.") == "cached"
    assert start_layout(game, world=game.world, layout="classic") == "classic"

    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"layout": "classic"})

    assert start_layout(game, world=game.world) == "classic"
    assert read_settings(game)["layout"] == "cached"


@pytest.mark.parametrize("layout", ["cached", "classic"])
def test_an_imported_chat_takes_its_worlds_layout(start_game, layout):
    game = start_game(layout=layout)
    chat = write_chat(HEADER, *small_talk(2))

    outcome = bring(chat, owner=game.caller.user, world=World.objects.get())

    assert outcome.adventure.layout == layout


def test_an_adventure_with_no_layout_goes_on_following_the_model(game):
    Adventure.objects.update(layout="")
    archived = move(game, (FROZEN / "0.1.0" / "adventure.hearsay").read_bytes())
    games = [game, game.fork(), move(game, export_game(game)), archived]

    assert {read_settings(each)["layout"] for each in games} == {"classic"}
    assert start_layout(archived, world=archived.world) == "cached"
    game.model.built_in = True
    assert {read_settings(each)["layout"] for each in games} == {"cached"}


def test_the_samplers_that_are_set_reach_the_narrator_and_the_characters(game):
    game.add_npc("marta")
    game.do("wait")
    game.configure(**SAMPLERS)
    game.do("wait")
    game.configure(top_k=None)
    game.chat("marta", "Hello")

    before, narrated, spoken = (request.samplers for request in game.model.requests)
    assert (before, narrated) == ({}, SAMPLERS)
    assert spoken.keys() == SAMPLERS.keys() - {"top_k"}


@pytest.mark.parametrize(
    "bad",
    [
        {"top_p": 0},
        {"top_p": "nan"},
        {"top_k": 1.5},
        {"min_p": 2},
        {"repetition_penalty": 0},
        {"frequency_penalty": 3},
        {"presence_penalty": "high"},
        {"reply_length": "epic"},
        {"reply_length": ""},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(game, bad):
    response = game.caller.send("PATCH", game.resource, bad)

    assert response.status_code in (400, 422)
    assert next(iter(bad)) in response.json()["detail"]


def test_the_settings_travel_in_forks_and_archives(start_game):
    game = start_game(layout="classic")
    settings = SAMPLERS | {"reply_length": "long", "layout": "classic"}
    game.configure(**settings)

    for copy in (game.fork(), move(game, export_game(game))):
        assert settings.items() <= read_settings(copy).items()
        assert start_layout(copy, world=copy.world) == "classic"


def test_the_settings_give_the_last_replys_cost_and_the_most_that_one_can_cost(game, monkeypatch):
    game.add_npc("marta")
    assert read_settings(game)["last_reply_usage"] is None
    game.do("wait")
    monkeypatch.setattr(scripted, "Usage", lambda *_: Usage(900, 30, 800, estimated=True))
    game.chat("marta", "Hello")

    settings = game.configure(candidates=2, reply_length="short")

    assert Usage(**settings["last_reply_usage"]) == Usage(900, 30, 800, estimated=True)
    assert settings["limits"]["input_tokens"] == 2 * 4_000
    assert settings["limits"]["output_tokens"] == 2 * (300 + 80)
