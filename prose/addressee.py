"""Find the characters that a player's speech is meant for, in the story or in a group chat."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import regex

from prose.english import is_base_verb, is_inflected_verb
from prose.matching import list_name_parts
from prose.posts import drop_unspoken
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
# What may stand between the names of a list: "Mei, Bo", "Mei and Bo", "さくらさんと小梅".
_JOINT = regex.compile(
    r"(?i)\p{Hiragana}{0,3}[,，、،]? ?(?:(?:and|y|e|et|und|en|i|ve|и|і|та) |[&和跟与與とو] ?)?@?"
)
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


class _Call(NamedTuple):
    """A name, or a list of names, as a text uses it. Of two, the greater is the one meant."""

    naming: Naming
    is_asked: bool
    # The last to open a sentence is the greatest, and then the first of the others.
    place: int
    slugs: tuple[str, ...]


def choose_addressees(
    text: str, names: Mapping[str, str], default: str | None = None
) -> list[Addressee]:
    """Return all whom the text speaks to, or else the `default`, or else one whom it speaks of.

    `names` has the name of each one who is present, by slug.
    """
    calls = list(_find_calls(" ".join(drop_unspoken(text).split()), names))
    best = max(calls, default=None)
    if best and best.naming > Naming.MENTIONED:
        # Each who is tagged, or is asked a question as plainly, is spoken to as well.
        alike = [
            call
            for call in calls
            if call == best
            or call.naming == Naming.TAGGED
            or (call.naming == best.naming and call.is_asked and call.place >= 0 <= best.place)
        ]
        slugs = dict.fromkeys(slug for call in alike for slug in call.slugs)
        return [Addressee(slug, is_spoken_to=True) for slug in slugs]
    if default and default in names:
        return [Addressee(default, is_spoken_to=True)]
    return [Addressee(best.slugs[0], is_spoken_to=False)] if best else []


def list_addressees(text: str, names: Mapping[str, str]) -> list[str]:
    """Return the slugs of those who are spoken to by name, in the order of the text."""
    return [each.slug for each in choose_addressees(text, names) if each.is_spoken_to]


def choose_addressee(
    text: str, names: Mapping[str, str], default: str | None = None
) -> Addressee | None:
    """Return the first of `choose_addressees`."""
    return next(iter(choose_addressees(text, names, default)), None)


def find_addressee(text: str, names: Mapping[str, str]) -> str | None:
    """Return only the slug of the character that `text` names."""
    return found.slug if (found := choose_addressee(text, names)) else None


def _find_calls(text: str, names: Mapping[str, str]) -> Iterator[_Call]:
    written = _list_spellings(names)
    slugs = {slug.casefold(): slug for slug in names}
    slugs |= {spelling.casefold(): slug for spelling, slug in written.items()}
    found = regex.finditer(_NAME, text, regex.VERSION1, names=[*slugs]) if slugs else ()
    for run in _group_names(text, [each for each in found if each[1].casefold() in slugs]):
        first, last = run[0], run[-1]
        before = text[max(0, first.start() - CONTEXT_CHARACTERS) : first.start()]
        after = text[last.end() : last.end() + CONTEXT_CHARACTERS]
        if naming := _read_naming(before, first[1], after, is_as_written=first[1] in written):
            place = first.start() if _SENTENCE_START.search(before) else -first.start()
            called = tuple(slugs[each[1].casefold()] for each in run)
            yield _Call(naming, bool(_QUESTION.match(after)), place, called)


def _group_names(
    text: str, found: Sequence[regex.Match[str]]
) -> Iterator[Sequence[regex.Match[str]]]:
    """Yield each name alone, and each list of names after its last one."""
    start = 0
    for end, name in enumerate(found, 1):
        joint = end < len(found) and _JOINT.fullmatch(text, name.end(), found[end].start())
        # With no pause, as in "Marta and Ode left", it can only be part of the list.
        if not joint or _PAUSE_AFTER.match(text, name.end()):
            yield [name]
        if not joint:
            if end - start > 1:
                yield found[start:end]
            start = end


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
