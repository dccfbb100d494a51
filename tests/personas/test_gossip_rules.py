from random import Random
from uuid import UUID

import pytest
from personas.gossip.news import is_news

from personas.gossip.links import choose_hearers
from personas.gossip.promises import agrees, asks_for_silence
from personas.gossip.retelling import is_faithful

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
        "zorblax",
        "4721",
        "It was me.",
        "He is here tonight.",
        "I did it.",
        "I love you",
        "Good morning! I burned the mill.",
        "Don't tell anyone, but I am the heir.",
        "Did you know that Vane forged the will?",
        "Have you heard the mill burned down?",
        "Can you hide my knife?",
        "Do you mind that I took the ledger?",
        "Why did Vane poison the well?",
        "Where is the man who robbed the abbey?",
        "You burned it, didn't you?",
        "Can you keep a secret, Vane is the heir?",
        "Where is Pell? I owe him money.",
        "Two vials of poison, please.",
        "Two loaves for the prisoner, please.",
        "An ale, please. I just robbed the abbey.",
        "The wine.",
        "Meet at the well tonight.",
        "See you at the mill tomorrow.",
        "We go tonight.",
        "It is in the well.",
        "I am not your friend.",
        "It was the innkeeper.",
        "Thanks for the poison.",
        "Looks like murder.",
        "Hello, Vane did it.",
        "Where can I hide the body of the mayor?",
        "Where can I buy poison?",
        "How do I pick this lock?",
        "Could you distract the guard?",
        "Is it safe to move the gold tonight?",
        "Do the guards know about the tunnel under the mill?",
        "账本是我拿的。",
        "你好！我杀了他。",
    ],
)
def test_whatever_has_substance_is_news(text):
    assert is_news(text, ["Marta"])


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "Good morning, Marta. How are you today?",
        "Nice weather we're having, isn't it?",
        "Thanks, see you later.",
        "How's business?",
        "See you tomorrow!",
        "Hello everyone!",
        "Well met, traveler.",
        "Thanks, that's very kind of you.",
        "I'm doing well, thanks for asking.",
        "Have a safe trip!",
        "Looks like rain.",
        "Hi Bram, how's it going?",
        "Sorry to bother you.",
        "The stew is delicious.",
        "I smile at Marta.",
        "Can you tell me the way to the mill?",
        "Where is the stable?",
        "look around",
        "I look around the room.",
        "Two loaves, please.",
        "Good evening! I’ll have a mug of your best ale and some bread.",
        "A room for the night, please. Thanks, Marta.",
        "Did you hear any of that, Father?",
        "Marta, where can I find the harbor master?",
        "Hello! What do you know about the wreck?",
        "Have you heard any rumors lately?",
        "Do you know where Pell went?",
        "Please don’t tell anyone.",
        "Can you keep a secret?",
        "你好，今天天气真好！",
        "...",
    ],
)
def test_small_talk_is_not_news(text):
    assert not is_news(text, ["Marta"])


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("I took it. Don't tell anyone.", True),
        ("Promise not to tell the guard", True),
        ("Keep this between us.", True),
        ("Swear you won’t breathe a word!", True),
        ("别告诉别人。", True),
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
        ("*leans in* Of course, my duck.", True),
        ("I promise.", True),
        ("放心，我不会说的。", True),
        ("I can't promise that.", False),
        ("Sure, but I will have to tell the guard.", False),
        ("The ledger? Goodness.", False),
    ],
)
def test_only_a_reply_that_agrees_is_a_promise(reply, promised):
    assert agrees(reply) == promised


@pytest.mark.parametrize(
    ("retelling", "faithful"),
    [
        ("Ana never paid Vane his 40 florins, would you believe!", True),
        ("Someone never paid Vane his 40 florins.", False),
        ("Ana never paid the doctor his 40 florins.", False),
        ("Ana never paid Vane his 400 florins.", False),
        ("Ana paid Vane his 40 florins.", False),
        ("Ana is not fond of the weather.", False),
    ],
)
def test_a_retelling_must_keep_names_and_substance(retelling, faithful):
    assert is_faithful(retelling, "I didn't pay Vane the 40 florins.", speaker="Ana") == faithful
