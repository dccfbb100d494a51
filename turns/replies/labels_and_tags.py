"""Parse speaker labels (`Marta (to Ana):`) and tags (`[emote: wary]`) in a model's reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import regex

from prose.matching import list_name_parts
from prose.sentences import TITLES
from turns.models.log import NARRATOR

CACHED_CASTS = 256

# Every repeat is bounded, so that a search takes linear time and a stream is held back briefly.
_GAP = r"[ \t]{0,8}+"
_EMPHASIS = r"[*_]{0,3}+"
_AFTER_NAME = (
    rf"(?P<closed>{_EMPHASIS})(?: ?[(（][^()（）\n]{{1,80}}[)）])?(?P<closed_late>{_EMPHASIS})"
    rf" ?[:：](?P<after>{_EMPHASIS})(?P<gap>{_GAP})(?=(?P<next>[\s\S]))"
)

_VALUE = r"[^\[\]<>\n]{0,200}"


class OwnPart(NamedTuple):
    text: str
    # The speaker whose label cut it off: the full name, or as written if that is ambiguous.
    next_speaker: str = ""


@dataclass(frozen=True)
class Labels:
    """Who is speaking, and whose names may start a line of the reply."""

    speaker: str
    cast_names: Sequence[str] = ()
    # Lines that start with these are left for the lock and for `tidy_reply`.
    player_names: Sequence[str] = ()

    def read_own_part(self, text: str, *, finished: bool = True) -> OwnPart:
        """Return a reply up to the first line of anyone else, without the speaker's own labels.

        Unless it is `finished`, an ending that may become a label is left out.
        """
        pattern, owners = _compile_labels(frozenset([NARRATOR, self.speaker, *self.cast_names]))
        players = {_fold(name) for name in self.player_names} - {_fold(self.speaker)}
        kept, position = "", 0
        for label in pattern.finditer(f"{text}\n" if finished else text, partial=not finished):
            before = kept + text[position : label.start()]
            if label.partial:
                return OwnPart(before)
            written = _fold(label["name"])
            names = owners.get(written, [])
            # "Gold: 12" is a tally, even beside a Gold Merchant.
            is_tally = label["next"].isdigit() and written not in map(_fold, names)
            if written in players or (is_tally and self.speaker not in names):
                continue
            if self.speaker not in names:
                return OwnPart(before, names[0] if len(names) == 1 else label["name"])
            kept, position = before + _find_open_emphasis(label), label.end()
        return OwnPart(kept + text[position:])


def _find_open_emphasis(label: regex.Match[str]) -> str:
    """Return the marks of a label that belong to the words after it, as in `Marta:*nods*`."""
    if label["opened"] and not (label["closed"] or label["closed_late"]):
        return "" if label["after"] else label["opened"]
    return label["after"] and label["after"] + label["gap"]


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


@lru_cache(maxsize=CACHED_CASTS)
def _compile_labels(names: frozenset[str]) -> tuple[regex.Pattern[str], dict[str, list[str]]]:
    """Return the pattern of a label, and whom each folded spelling may stand for."""
    owners: dict[str, list[str]] = {}
    for name in sorted(names):
        for part in list_name_parts(name):
            owners.setdefault(_fold(part), []).append(name)
    owners |= {_fold(name): [name] for name in names if name.strip()}
    spellings = "|".join(map(regex.escape, owners))
    pattern = regex.compile(
        rf"(?:^|\G){_GAP}(?:>{_GAP}|#{{1,6}} )?(?P<opened>{_EMPHASIS})"
        rf"(?:(?:{'|'.join(sorted(TITLES))})\.? )??(?P<name>{spellings}){_AFTER_NAME}",
        regex.IGNORECASE | regex.FULLCASE | regex.MULTILINE,
    )
    return pattern, owners


def split_tags(text: str, names: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """Return the text without these tags, and their values. A tag that is unfinished goes too."""
    values: dict[str, str] = {}
    kept, position = [], 0
    for tag in _compile_tags(names).finditer(text, partial=True):
        kept.append(text[position : tag.start()])
        position = tag.end()
        if not tag.partial:
            values.setdefault(tag["name"].lower(), tag["value"].strip(" \t\"'*"))
    return "".join([*kept, text[position:]]), values


@lru_cache
def _compile_tags(names: tuple[str, ...]) -> regex.Pattern[str]:
    name = f"(?P<name>{'|'.join(names)})"
    value = f"(?P<value>{_VALUE})"
    # Models asked for square brackets also answer with angle brackets, or with a pair of tags.
    return regex.compile(
        rf"[\[<] ?{name} ?[:=]{value}[\]>] ?|[\[<]{name}[\]>]{value}[\[<]/(?P=name)[\]>] ?",
        regex.IGNORECASE,
    )
