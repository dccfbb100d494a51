"""Choose the notebook lines for a prompt, within a token budget."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q, QuerySet

from inference.budget import share_out, take_what_fits
from inference.prompts import Item, Section
from memory.ages import Ages
from memory.models import Note, Notebook
from memory.notebooks.selectors import OPEN_KINDS, get_notes, keep_current
from memory.recall.terms import find_stored_terms
from memory.scope import Scope
from prose.quoting import quote, quote_name
from turns.models import Player
from turns.prepared import prepared_rows

OTHERS = "others"
SHARES: dict[str, float] = {
    Notebook.LONG_TERM: 0.4,
    Notebook.SELF: 0.15,
    Notebook.TO_SORT: 0.15,
    Notebook.RECENT: 0.1,
    Notebook.EXPERIENCES: 0.1,
    OTHERS: 0.1,
}
HEADINGS: dict[str, str] = {
    Notebook.LONG_TERM: "What you know of {player}:",
    Notebook.SELF: "You, and you and {player}:",
    Notebook.TO_SORT: "Just learned of {player}:",
    Notebook.RECENT: "Lately:",
    Notebook.EXPERIENCES: "This brings to mind:",
    OTHERS: "The others here:",
}
STANDING_ROWS = 300
LOOKUP_ROWS = 60
LOOKUP_TERMS = 8
LOOKED_UP_LINES = 4


class _Line(NamedTuple):
    notebook: str
    text: str
    terms: str
    importance: float
    asked: bool
    secret: bool
    shelved: bool
    memory_id: int
    player_id: int | None
    player__name: str | None
    player__external_id: str | None
    memory__at: datetime
    memory__thread: int
    memory__position: int
    kind: str


def read_notebooks(
    scope: Scope, player: Player, subject: str, *, tokens: int, ages: Ages | None = None
) -> list[Section]:
    """Return the notebooks that have lines for a reply to `player`, within `tokens` in all."""
    items: dict[str, list[Item]] = {name: [] for name in SHARES}
    terms = sorted(find_stored_terms(subject), key=lambda term: (-len(term), term))[:LOOKUP_TERMS]
    lines = _read_lines(scope, player.pk, *(f" {term} " for term in terms))
    standing = [line for line in reversed(lines) if not line.shelved]
    standing.sort(key=lambda line: (line.asked, line.importance, line.memory_id), reverse=True)
    for line in standing:
        name = line.notebook if line.player_id in (None, player.pk) else OTHERS
        why = "asked to have it remembered" if line.asked else "in the notebook"
        items[name].append(_make_item(line, player, why, ages))
    items[Notebook.EXPERIENCES] = [
        _make_item(line, player, "the talk turned to it", ages)
        for line in _look_up([line for line in lines if line.shelved], terms)
    ]
    titles = dict(Notebook.choices) | {OTHERS: "Others in the group"}
    sections = {
        name: Section(
            f"notebook_{name}",
            f"Notebook: {titles[name]}",
            found,
            HEADINGS[name].format(player=quote_name(player)),
        )
        for name, found in items.items()
        if found
    }
    return _fit(sections, tokens)


def drop_repeats(notebooks: list[Section], story: Sequence[Item]) -> list[Section]:
    """Drop duplicate lines, and Recent lines whose turn is still in the recent story."""
    in_story = {item.memory_id for item in story}
    given: set[str] = set()
    for section in notebooks:
        items, section.items = section.items, []
        for item in items:
            is_told = section.name == f"notebook_{Notebook.RECENT}" and item.memory_id in in_story
            if not (is_told or item.text in given):
                section.items.append(item)
                given.add(item.text)
    return notebooks


def _get_lines(scope: Scope, player_id: int, *spaced_terms: str) -> QuerySet[Note]:
    """Return the weightiest standing lines, and the newest shelved ones with any of the terms."""
    current = keep_current(get_notes(scope, player_id)).values("pk")
    mentions = reduce(or_, (Q(terms__contains=term) for term in spaced_terms), Q(pk__in=[]))
    parts = [
        current.filter(shelved=False).order_by("-asked", "-importance", "-memory")[:STANDING_ROWS],
        current.filter(mentions, shelved=True).order_by("-pk")[:LOOKUP_ROWS],
    ]
    # SQLite allows no LIMIT directly in a UNION.
    standing, shelved = (Note.objects.filter(pk__in=part).values("pk") for part in parts)
    return Note.objects.filter(pk__in=standing.union(shelved)).order_by("-pk")


_read_lines = prepared_rows(_Line, _get_lines)


def _look_up(lines: list[_Line], terms: list[str]) -> list[_Line]:
    """Return the shelved lines that share the most telling of the terms."""
    shared = {line: set(terms).intersection(line.terms.split()) for line in lines}
    spread = Counter(term for found in shared.values() for term in found)

    def score(line: _Line) -> float:
        return sum(1 / spread[term] for term in shared[line]) * (1 + line.importance)

    return sorted(lines, key=score, reverse=True)[:LOOKED_UP_LINES]


def _make_item(line: _Line, player: Player, why: str, ages: Ages | None) -> Item:
    text = quote(line.text)
    if line.kind in OPEN_KINDS:
        text = f"Still open: {text}"
    if ages:
        text = ages.mark(text, line.memory__at, line.memory__thread, line.memory__position)
    # A claim names whom it is about.
    if not line.kind and line.player_id not in (None, player.pk):
        name = line.player__name or line.player__external_id or "Another player"
        text = f"{quote_name(name)}: {text}"
    label = Notebook(line.notebook).label
    return Item(f"- {text}", label, why, memory_id=line.memory_id, secret=line.secret)


def _fit(sections: dict[str, Section], tokens: int) -> list[Section]:
    """Fit each section into its share of tokens. What one leaves unused passes to the next."""
    needs = {name: section.tokens for name, section in sections.items()}
    allotted = share_out(max(0, tokens), {name: SHARES[name] for name in sections}, needs)
    spare = 0
    for name, section in sections.items():
        room = allotted[name] + spare
        kept, dropped = take_what_fits(section.items, max(0, room - section.heading_tokens))
        section.items, section.dropped = _in_order_told(kept), list(dropped)
        spare = room - section.tokens
    return list(sections.values())


def _in_order_told(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda item: item.memory_id or 0)
