"""Find the character that a player's speech is meant for, in the story or in a group chat."""

from collections import Counter
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import regex

from prose.english import is_base_verb, is_inflected_verb
from prose.matching import list_name_parts
from prose.words import PARTICLE_SYLLABLES

# How much of the text on each side of a name is read, to tell how the name is used.
CONTEXT_CHARACTERS = 200

# Scripts that are written without spaces have no word boundary to ask for.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
# Korean joins its particles and honorifics to the name.
_NAME = rf"(?i)(?<!{_LETTER})(\L<names>)[{PARTICLE_SYLLABLES}]{{0,4}}(?!{_LETTER}|['’]s\b)"
_PAUSE = r"[\p{Terminal_Punctuation}\p{Quotation_Mark}*…—]"
_AT_SIGN = regex.compile(rf"(?rV1)(?<!{_LETTER})@$")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[\p{Sentence_Terminal}\p{Quotation_Mark}*…]) ?$")
_PAUSE_BEFORE = regex.compile(rf"(?ri)(?:^|{_PAUSE}|\b(?:hey|hi|hello)) ?$")
# A Japanese honorific may come between the name and the pause.
_PAUSE_AFTER = regex.compile(rf"(?:\p{{Hiragana}}{{1,3}}|\p{{Han}})? ?(?:$|{_PAUSE})")
_QUESTION = regex.compile(r"\P{Sentence_Terminal}*+[?？؟]")
_NEXT_WORD = regex.compile(r" ?(\w*)")
_KOREAN_GIVEN_NAME = regex.compile(r"(?<=^\p{Hangul})\p{Hangul}{2}$")
_UNCASED_WORD = regex.compile(r"[\p{Lo}ー][\p{Lo}\p{M}ー]+")


class Naming(IntEnum):
    """The ways to name someone. The plainest is the highest."""

    # "I wonder what Marta thinks"
    MENTIONED = 1
    # "marta what do you think"
    OPENING = 2
    # "Where is the key, Marta?"
    SET_OFF = 3
    # "@marta"
    TAGGED = 4


class Addressee(NamedTuple):
    slug: str
    # False for someone who is only spoken of.
    is_spoken_to: bool


def choose_addressee(
    text: str, names: Mapping[str, str], default: str | None = None
) -> Addressee | None:
    """Return whom the text speaks to, or else the `default`, or else whom it speaks of.

    `names` has the name of each one who is present, by slug.
    """
    named = _find_named(" ".join(text.split()), names)
    if default and default in names and not (named and named.is_spoken_to):
        return Addressee(default, is_spoken_to=True)
    return named


def find_addressee(text: str, names: Mapping[str, str]) -> str | None:
    """Return only the slug of the character that `text` names."""
    return found.slug if (found := choose_addressee(text, names)) else None


def _find_named(text: str, names: Mapping[str, str]) -> Addressee | None:
    """The plainest naming wins, then one in a question, then the last to open a sentence."""
    written = _list_spellings(names)
    slugs = {slug.casefold(): slug for slug in names}
    slugs |= {spelling.casefold(): slug for spelling, slug in written.items()}
    ranked = []
    for found in regex.finditer(_NAME, text, regex.VERSION1, names=[*slugs]) if slugs else ():
        before = text[max(0, found.start() - CONTEXT_CHARACTERS) : found.start()]
        after = text[found.end() : found.end() + CONTEXT_CHARACTERS]
        naming = _read_naming(before, found[1], after, is_as_written=found[1] in written)
        if naming and (slug := slugs.get(found[1].casefold())):
            place = found.start() if _SENTENCE_START.search(before) else -found.start()
            ranked.append((naming, bool(_QUESTION.match(after)), place, slug))
    if not ranked:
        return None
    naming, *_, slug = max(ranked)
    return Addressee(slug, is_spoken_to=naming > Naming.MENTIONED)


def _read_naming(before: str, name: str, after: str, *, is_as_written: bool) -> Naming | None:
    if _AT_SIGN.search(before):
        return Naming.TAGGED
    if _PAUSE_BEFORE.search(before) and _PAUSE_AFTER.match(after):
        return Naming.SET_OFF
    if not _SENTENCE_START.search(before):
        # Only with its own capitals, or else "I will" would be meant for Will.
        return Naming.MENTIONED if is_as_written else None
    if any(map(is_inflected_verb, _NEXT_WORD.findall(after.lower())[:1])):
        return Naming.MENTIONED
    # Here a capital tells nothing: "Will you come?"
    return None if is_base_verb(name.lower()) else Naming.OPENING


def _list_spellings(names: Mapping[str, str]) -> dict[str, str]:
    """Return the slug for each whole name, and for each part of one that nobody else has."""
    parts = [(part, slug) for slug, name in names.items() for part in _list_parts(name)]
    owners = Counter(part for part, _ in parts)
    spellings = {part: slug for part, slug in parts if owners[part] == 1}
    return spellings | {" ".join(name.split()): slug for slug, name in names.items()}


def _list_parts(name: str) -> set[str]:
    return {*list_name_parts(name), *_UNCASED_WORD.findall(name), *_KOREAN_GIVEN_NAME.findall(name)}
