"""English patterns for the action parser: where a name ends in a clause, and number words."""

import re
from collections.abc import Collection

from adventures.state.name_matching import find_name
from adventures.state.values import TEXT_LIMIT

NAME_WORDS = 5


_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), 1)}
_NUMBERS |= {word: number * 10 for number, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"both": 2, "couple": 2}
_MULTIPLIERS = {"dozen": 12, "hundred": 100}


def join_choices(phrases: str) -> str:
    """Return a pattern for any of the phrases. Within one, an underscore stands for a space."""
    return f"(?:{'|'.join(phrase.replace('_', ' ') for phrase in phrases.split())})"


def compile_rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


DETERMINER = join_choices("the my your our his her their its this that these those some")
PREPOSITION = join_choices(
    "from off out on onto in into at to toward towards with for by near next_to beside under "
    "beneath behind over through around about along across against inside outside upon"
)
_TAIL = compile_rule(
    rf" (?:{PREPOSITION}\b|"
    + join_choices(
        "up down back away aside apart before after while as so because that which where when "
        "until i he she they we you lying sitting hanging resting again here there too now anyway "
        "instead alone once carefully quickly quietly slowly gently immediately gratefully "
        "cautiously eagerly firmly tightly reluctantly silently badly personally seriously"
    )
    + r"(?![\w-])|[(—–-]).*"
)
_NOT_A_NAME = compile_rule(
    rf"^(?:{PREPOSITION}|"
    + join_choices(
        "it them him her me us you myself yourself everything something anything nothing what "
        "whatever this that one all a no none half few several many more either each up down back "
        "away aside apart where when"
    )
    + r")(?![\w-])|\b(?:ones?|of|him|them|me|it)$|\bor\b"
    # A second article starts another phrase: "drop Marta a line".
    + rf"|(?<!\bof) (?:an?|{DETERMINER}) "
)


def split_tail(phrase: str) -> tuple[str, str]:
    """Split "the key from the hook" into "the key" and "from the hook"."""
    tail = _TAIL.search(phrase)
    return (phrase[: tail.start()], tail[0].strip()) if tail else (phrase, "")


def is_name(name: str) -> bool:
    """Say whether the words, which have lost their article, could name something."""
    fits = len(name) <= TEXT_LIMIT and len(name.split()) <= NAME_WORDS
    return fits and any(map(str.isalpha, name)) and not _NOT_A_NAME.search(name)


def names_a_person(phrase: str, people: Collection[str]) -> bool:
    """Say whether the phrase is the name of one of the people, or a word of it on its own."""
    words = {word for person in people for word in person.casefold().split()}
    return phrase.casefold() in words or find_name(phrase, people) is not None


NUMBER_WORD = join_choices(" ".join([*_NUMBERS, *_MULTIPLIERS, "thousand"]))
COUNT = (
    r"(?:\d{1,6}|half a dozen"
    rf"|(?:an? |another )?{NUMBER_WORD}(?:[ -]{NUMBER_WORD}){{0,5}}|an?|another)"
)


def read_count(count: str) -> int:
    """Return the number that a match of `COUNT` stands for. With no match, that is 1."""
    if count.isdecimal():
        return int(count)
    words = count.lower().replace("-", " ").split()
    thousands = rest = 0
    for word in words:
        if word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        elif word in _MULTIPLIERS:
            rest = (rest or 1) * _MULTIPLIERS[word]
        else:
            rest += _NUMBERS.get(word, 0)
    return (thousands + rest) // (2 if "half" in words else 1) or 1
