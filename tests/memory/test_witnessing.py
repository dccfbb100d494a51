"""Thoughts reach the narrator, asides reach one reply, and a witness isn't told of a lie."""

import pytest

from memory.models import Memory, Note, Summary
from tests.exchange.test_chats import HEADER, play_import, said, small_talk  # noqa: F401
from tests.memory.notebooks import Keeper
from tests.moderation.paraphrasing import paraphrase

POST = "I sank the boat. [[I stole the astrolabe.]] ((I live in Zanzibar.))"
THOUGHT, ASIDE = "astrolabe", "Zanzibar"


@pytest.fixture(params=["by classifier", "by model"])
def inn(request, inn):
    if request.param == "by model":
        request.getfixturevalue("upkeep_model").default = paraphrase
    inn.link("marta", "bram")
    return inn


def find_holders(word):
    """Return whose minds have the word in a memory, a claim or a summary. The narrator is None."""
    fields = {Memory: ("text", "gist"), Note: ("text", "words"), Summary: ("text",)}
    return {
        npc
        for model, names in fields.items()
        for npc, *texts in model.objects.values_list(
            "thread__mind__character__persona__slug", *names
        )
        if word in " ".join(texts)
    }


def check_later_play(inn):
    inn.do("wait")
    assert THOUGHT in inn.prompt
    assert ASIDE not in inn.prompt
    for _ in range(6):
        inn.do("wait")
    inn.run_upkeep()

    assert Summary.objects.exists()
    assert find_holders("boat") == {None, "marta", "ode", "bram"}
    assert find_holders(THOUGHT) == {None}
    assert find_holders(ASIDE) == set()
    for npc in ("marta", "bram"):
        inn.chat(npc, "What do you know of the boat?", player_id=None)
        assert "boat" in inn.prompt
        assert THOUGHT not in inn.prompt
        assert ASIDE not in inn.prompt
    assert POST in inn.story


def test_the_narrator_gets_a_thought_for_good_and_an_aside_once(inn):
    inn.act("say", POST)

    assert THOUGHT in inn.prompt
    assert inn.prompt.count(ASIDE) == 1
    check_later_play(inn)


def test_a_character_gets_an_aside_once_and_never_a_thought(inn):
    inn.act("say", POST, to="marta")

    assert THOUGHT not in inn.prompt
    assert inn.prompt.count(ASIDE) == 1
    check_later_play(inn)


def test_an_edited_post_is_split_as_a_typed_one_is(inn):
    inn.act("say", "Hello.")
    inn.run_upkeep()

    inn.edit(inn.turns[1]["id"], POST)

    check_later_play(inn)


def test_a_thought_in_a_whisper_reaches_nobody(inn):
    inn.whisper("marta", POST)
    inn.do("wait")
    inn.run_upkeep()

    assert not any(THOUGHT in prompt for prompt in inn.model.prompts)
    assert find_holders(THOUGHT) == set()


@pytest.mark.parametrize("post", ["[[I stole the astrolabe.]]", "((I live in Zanzibar.))"])
def test_a_post_with_nothing_to_hear_is_answered_and_leaves_nothing(inn, post):
    assert inn.chat("marta", post, reply="Yes?")["text"] == "Yes?"
    inn.run_upkeep()

    assert find_holders(THOUGHT) == find_holders(ASIDE) == set()
    assert inn.caller.ask("GET", f"{inn.url}upkeep") == {"pending": 0, "failed": 0}


def test_an_imported_post_is_split_as_a_typed_one_is(play_import):  # noqa: F811
    game = play_import(HEADER, said("Ana", POST), *small_talk(16))
    game.run_upkeep()
    game.run_upkeep()

    game.chat("odile", "What of the boat?", player_id=None)

    assert Keeper(game, "odile").has_noted("boat", player_id=None)
    assert find_holders(THOUGHT) == find_holders(ASIDE) == set()
    assert THOUGHT not in game.prompt
    assert ASIDE not in game.prompt


def test_a_witness_hears_a_lie_and_only_the_narrator_knows_it_for_one(inn):
    inn.act("say", '"I was home all night," *she lies, smooth as butter*', to="marta")

    assert "I was home all night" in inn.prompt
    assert "she lies" not in inn.prompt
    inn.run_upkeep()
    assert {"marta", "ode"} < find_holders("night")
    assert find_holders("lies") == {None}
