"""The short forms of a name."""

import regex

from prose.sentences import TITLES

_NO_NAMES = TITLES | {"the", "old", "young", "little", "big", "sir", "lady", "lord", "of"}


def list_name_parts(name: str) -> list[str]:
    """Return the words that may stand for a whole name, such as "Ilse" for "Sergeant Ilse"."""
    parts = dict.fromkeys(regex.findall(r"\b\p{Lu}[\w'’-]+", name))
    return [part for part in parts if part.casefold() not in _NO_NAMES]
