"""Tags such as `[emote: wary]`, by which a model says things that aren't story."""

from functools import lru_cache

import regex

_VALUE = r"[^\[\]<>\n]{0,200}"


def split_tags(text: str, names: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """Return the text without these tags, and their values. A tag that is unfinished goes too."""
    values: dict[str, str] = {}
    kept, position = [], 0
    for tag in _compile(names).finditer(text, partial=True):
        kept.append(text[position : tag.start()])
        position = tag.end()
        if not tag.partial:
            values.setdefault(tag["name"].lower(), tag["value"].strip(" \t\"'*"))
    return "".join([*kept, text[position:]]), values


@lru_cache
def _compile(names: tuple[str, ...]) -> regex.Pattern[str]:
    name = f"(?P<name>{'|'.join(names)})"
    value = f"(?P<value>{_VALUE})"
    # Models asked for square brackets also answer with angle brackets, or with a pair of tags.
    return regex.compile(
        rf"[\[<] ?{name} ?[:=]{value}[\]>] ?|[\[<]{name}[\]>]{value}[\[<]/(?P=name)[\]>] ?",
        regex.IGNORECASE,
    )
