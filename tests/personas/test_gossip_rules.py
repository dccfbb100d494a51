from random import Random
from uuid import UUID

import pytest

from memory.classifier.labels import tells_something
from memory.models import Memory
from personas.gossip.links import choose_hearers
from personas.gossip.promises import agrees, asks_for_silence
from personas.gossip.retelling import word_plainly

ROLLS = 2_000
SEEDS = [UUID(int=Random(number).getrandbits(128)) for number in range(ROLLS)]


def measure_share(chances, **more):
    leaks = [choose_hearers(seed, "marta", chances, **more) == chances for seed in SEEDS]
    return sum(leaks) / ROLLS


@pytest.mark.parametrize("chance", [0.05, 0.3, 0.5, 0.9])
def test_the_share_leaked_is_close_to_the_chance(chance):
    assert measure_share({"bram": chance}) == pytest.approx(chance, abs=0.035)


@pytest.mark.parametrize("chance", [0, 1])
def test_a_certain_link_is_certain(chance):
    assert measure_share({"bram": chance}) == chance


def test_links_are_rolled_independently():
    assert measure_share({"bram": 0.5, "ilse": 0.5}) == pytest.approx(0.25, abs=0.035)


def test_restraint_takes_its_share_off_the_chance():
    assert measure_share({"bram": 0.8}, restraint=0.75) == pytest.approx(0.2, abs=0.035)


@pytest.mark.parametrize(
    "text",
    [
        "I took the ledger.",
        "The password is zorblax",
        "Good morning! I burned the mill.",
        "Where is Pell? I owe him money.",
        "An ale, please. I just robbed the abbey.",
        "Meet at the well tonight.",
        "It was the innkeeper.",
        "你好！我杀了他。",
    ],
)
def test_whatever_has_substance_is_news(text):
    assert tells_something(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "Good morning, Marta. How are you today?",
        "Nice weather we're having, isn't it?",
        "Thanks, see you later.",
        "Where is the stable?",
        "Two loaves, please.",
        "Have you heard any rumors lately?",
        "Please don’t tell anyone.",
        "brb dog needs out",
        "((OOC: I stole this idea from a film))",
        "你好，今天天气真好！",
        "...",
    ],
)
def test_small_talk_is_not_news(text):
    assert not tells_something(text)


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("I took it. Don't tell anyone.", True),
        ("Promise not to tell the guard", True),
        ("Keep this between us.", True),
        ("Swear you won’t breathe a word!", True),
        ("No se lo digas a nadie.", True),
        ("Don't tell me you're closed.", False),
        ("I can't tell which key it is.", False),
        ("I took the ledger.", False),
    ],
)
def test_a_request_for_silence_is_recognized(text, asks):
    assert asks_for_silence(text) == asks


@pytest.mark.parametrize(
    ("reply", "promised"),
    [
        ("My lips are sealed.", True),
        ("I won’t tell a soul.", True),
        ("*leans in* Your secret is safe with me.", True),
        ("I promise.", True),
        ("放心，我不会说的。", True),
        ("I can't promise that.", False),
        ("Sure, but I will have to tell the guard.", False),
        ("The ledger? Goodness.", False),
    ],
)
def test_only_a_reply_that_agrees_is_a_promise(reply, promised):
    assert agrees(reply) == promised


@pytest.mark.parametrize(("speaker", "told"), [("Ana", "Ana: “It fell.”"), ("", "It fell.")])
def test_an_event_is_quoted_only_if_it_has_a_speaker(speaker, told):
    assert word_plainly(Memory(mode="observed", speaker=speaker, text="It fell.")) == told
