"""Read the entries of a list that a model wrote, however it chose to set them out."""

import json
from collections.abc import Iterator
from contextlib import suppress

import regex

_FENCE = regex.compile(r"(?m)^```.*$")
_NUMBER = r"\(?\d{1,2}(?:[.):：](?!\d)|[、．）])"
# A number, a letter or a bullet, perhaps in bold or after a word, as in "**Option 2:**".
_MARKER = regex.compile(
    rf"(?:#+ )?(?P<bold>\*\*)?(?:(?:\p{{L}}+ ?)?{_NUMBER}|[A-Ca-c][.)] |[-*+–] |[•·・>])"
    r"(?(bold)(?:\*\*)?)\s*"
)
_RUN_ON_NUMBER = regex.compile(rf"(?<=[\s。！？])(?={_NUMBER})")
_TITLE = regex.compile(r"\*\*[^*]+(?::\*\*|\*\*\s?[:：–—-])\s*(?=\S)")
_WRAPPED = regex.compile(r'["“]([^"“”]+)["”],?|「([^「」]+)」|\[([^\[\]]+)\]')


def read_list(text: str) -> list[str]:
    """Return each entry once, with no marker. A preamble, a heading or a sign-off is left out."""
    text = _FENCE.sub("", text).strip()
    with suppress(ValueError, RecursionError):
        return _tidy(list(_find_strings(json.loads(text))))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and len(parts := _RUN_ON_NUMBER.split(lines[0])) > 2:
        lines = parts
    marked = [line[found.end() :] for line in lines if (found := _MARKER.match(line))]
    return _tidy(marked if len(marked) > 1 else lines)


def unwrap(text: str) -> str:
    """Take off quotation marks or brackets that enclose the whole text."""
    found = _WRAPPED.fullmatch(text)
    return next(filter(None, found.groups())).strip() if found else text


def _tidy(lines: list[str]) -> list[str]:
    entries: dict[str, str] = {}
    for line in lines:
        for start in (_MARKER, _TITLE):
            line = line[found.end() :] if (found := start.match(line)) else line
        entry = unwrap(line.replace("**", "").strip())
        if regex.search(r"\w", entry) and not entry.endswith((":", "：")):
            entries.setdefault(entry.casefold().rstrip("."), entry)
    return list(entries.values())


def _find_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _find_strings(each)
