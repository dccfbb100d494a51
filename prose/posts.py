"""Split a role-play post into speech, action, thought and aside, in any script."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

import regex


class Kind(StrEnum):
    SPEECH = "speech"
    ACTION = "action"
    THOUGHT = "thought"
    ASIDE = "aside"


class Part(NamedTuple):
    kind: Kind
    # Without its marks.
    text: str
    # Where it stands in the post, with its marks.
    start: int
    end: int


_UNSPOKEN_START = regex.compile(
    r"(?i)(?P<marked>[(（\[【]{1,2}\s?OOC\b[:：]?)|(?P<line>(?<=^|\n)OOC[:：])|(?P<thought>\[\[)"
    # Between a word and a space, "((" is a sad face.
    r"|(?<![(（])[(（]{2}(?:(?<!\p{Cased}..)|(?=\w))"
)
_BRACKET = regex.compile(r"(?<!\w)[:;]-?[()](*SKIP)(*FAIL)|[()（）\[\]【】]")
_OPENERS = {")": "(", "]": "["}
_NARROW = str.maketrans("（）【】", "()[]")
_LINE_END = regex.compile(r"\n|\Z")
_PARAGRAPH_END = regex.compile(r"\n ?\r?\n|\Z")
# No pattern reads past the next mark that could open it, so that time grows as the post does.
_QUOTATION = regex.compile(
    r'„(?P<words>[^„“”"\n]++)[“”"]|["“](?P<words>[^"“”\n]++)["”]'
    r"|«(?P<words>[^«»\n]++)»|»(?P<words>[^«»\n]++)«"
    r"|「(?P<words>[^「」]++)」|『(?P<words>[^『』]++)』"
    r"|(?<!\w)['‘](?P<words>\p{Lu}(?:[^'‘’\n]|(?<=\w)['’](?=\w))*+)(?<=[,.!?…])['’]"
)
_PAUSE = r"[\p{Terminal_Punctuation}…—–~～*]"
_ENDS_IN_PAUSE = regex.compile(rf"(?r){_PAUSE} ?\Z")
_AFTER_PAUSE = regex.compile(rf"(?<=(?:^|\n|{_PAUSE}|[）\"”]) *)")
_BEFORE_PAUSE = regex.compile(r"[.,。]? ?(?:$|[\n*—–（「]|\p{Lu})|,")
# As Russian and Spanish set dialogue: a dash opens the line, and more set off who speaks.
_DASHED_LINE = regex.compile(r"(?m)^[—–] ?\S.*")
_DASH = regex.compile(r"(?<=^|\n)[—–]|(?<=[,.!?…] ?)[—–]|(?<= )—(?=\w)|(?<=\w)—(?:[.,:]|(?= ))")
# One word in the middle of a sentence is only stressed: "I *really* hate eels".
_EMOTE = regex.compile(
    r"(?<=\w )\*{1,3}[\w'’-]++\*{1,3}(?=[,.!?]| \p{Ll})(*SKIP)(*FAIL)"
    r"|\*{1,3}+(?P<words>[^*\s][^*]*+)(?:\*{1,3}|$)|（(?P<words>[^（）\n]++)）"
)
_EDGES = " \t\n*,，:：—–"
_GAP = regex.compile(r"(?<=^|\s) ++")


def split_post(text: str, *, is_prose: bool = False) -> list[Part]:
    """Return the parts in order. Plain text is speech, unless it `is_prose` or surrounds speech."""
    unspoken = find_unspoken(text)
    # Blanked, so that everything else keeps its place.
    rest = _blank(text, unspoken)
    speech = list(_find_dashed(rest))
    speech += _find_quoted(_blank(rest, speech), is_prose=is_prose or "*" in text)
    rest = _blank(rest, speech)
    emotes = [] if speech or is_prose else list(_find_all(_EMOTE, rest, Kind.ACTION))
    marked = sorted([*unspoken, *speech, *emotes], key=lambda part: part.start)
    plain = _find_between(text, marked, Kind.ACTION if speech or is_prose else Kind.SPEECH)
    parts = sorted([*marked, *plain], key=lambda part: part.start)
    return [part for part in parts if part.text.strip(_EDGES + ".。")]


def find_unspoken(text: str) -> list[Part]:
    """Return the thoughts and the asides. One that is never closed takes its paragraph or line."""
    parts: list[Part] = []
    closers = _pair_brackets(text) if _UNSPOKEN_START.search(text) else {}
    for found in _UNSPOKEN_START.finditer(text):
        start = found.start()
        if parts and start < parts[-1].end:
            continue
        end = closers.get(start)
        if not found.lastgroup:
            # Plain parentheses make an aside only if they close together. One may be a smile's.
            end = end or closers.get(start + 1)
            if not end or text[end - 2 : end].translate(_NARROW) != "))":
                continue
        elif end is None:
            rest = _PARAGRAPH_END if found["thought"] else _LINE_END
            end = next(rest.finditer(text, found.end())).start()
        words = text[found.end() : end].rstrip(")）]】").strip()
        parts.append(Part(Kind.THOUGHT if found["thought"] else Kind.ASIDE, words, start, end))
    return parts


def _pair_brackets(text: str) -> dict[int, int]:
    """Return for each bracket that is closed where its closer ends. A smiley is no bracket."""
    waiting: dict[str, list[int]] = {"(": [], "[": []}
    closers = {}
    for found in _BRACKET.finditer(text):
        mark = found[0].translate(_NARROW)
        if mark in waiting:
            waiting[mark].append(found.start())
        elif opened := waiting[_OPENERS[mark]]:
            closers[opened.pop()] = found.end()
    return closers


def drop_unspoken(text: str, kinds: Collection[Kind] = (Kind.THOUGHT, Kind.ASIDE)) -> str:
    """Return the post as it was typed, less its thoughts and asides."""
    return cut_out(text, [part for part in find_unspoken(text) if part.kind in kinds])


def spell_out_thoughts(text: str) -> str:
    """Say in words what the double brackets mean, for a reader who doesn't know them."""
    for part in reversed(find_unspoken(text)):
        if part.kind == Kind.THOUGHT:
            text = f"{text[: part.start]}(thinks, unheard: {part.text}){text[part.end :]}"
    return text


def is_bare_emote(text: str) -> bool:
    """Say whether a post is nothing but gestures in asterisks."""
    return "*" in text and all(part.kind != Kind.SPEECH for part in split_post(text))


def cut_out(text: str, parts: Collection[Part]) -> str:
    pieces, start = [], 0
    for part in sorted(parts, key=lambda part: part.start):
        pieces.append(text[start : part.start].rstrip(" "))
        start = max(start, part.end)
    if not parts:
        return text
    return _GAP.sub("", " ".join([*pieces, text[start:]])).strip()


def _find_quoted(text: str, *, is_prose: bool) -> Iterator[Part]:
    """Yield quoted speech, but not a name in quotation marks, or what plain talk only reports."""
    for found in _QUOTATION.finditer(text):
        follows_pause = _AFTER_PAUSE.match(text, found.start())
        is_set_off = _BEFORE_PAUSE.match(text, found.end()) or found[0][0] == "「"
        is_sentence = _ENDS_IN_PAUSE.search(found["words"])
        if (follows_pause and is_set_off) or (is_sentence and (follows_pause or is_prose)):
            yield Part(Kind.SPEECH, " ".join(found["words"].split()), *found.span())


def _find_dashed(text: str) -> Iterator[Part]:
    for line in _DASHED_LINE.finditer(text):
        dashes = list(_DASH.finditer(text, *line.span()))
        ends = [*(dash.start() for dash in dashes[1:]), line.end()]
        for dash, end in list(zip(dashes, ends, strict=True))[::2]:
            yield Part(Kind.SPEECH, " ".join(text[dash.end() : end].split()), dash.start(), end)


def _find_all(pattern: regex.Pattern[str], text: str, kind: Kind) -> Iterator[Part]:
    for found in pattern.finditer(text):
        yield Part(kind, " ".join(found["words"].split()), *found.span())


def _find_between(text: str, marked: Iterable[Part], kind: Kind) -> Iterator[Part]:
    start = 0
    for part in [*marked, Part(kind, "", len(text), len(text))]:
        if words := text[start : part.start].strip(_EDGES):
            yield Part(kind, words.replace("*", ""), start, part.start)
        start = max(start, part.end)


def _blank(text: str, parts: Iterable[Part]) -> str:
    characters = list(text)
    for part in parts:
        characters[part.start : part.end] = " " * (part.end - part.start)
    return "".join(characters)
