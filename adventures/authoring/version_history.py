"""The versions of a world, card or persona: list them, show their diffs, and revert to one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.text import capfirst

from adventures.models import Card, Trigger, World
from adventures.state.definition_rows import describe_state
from personas.authoring import require_unlocked
from personas.models import Persona

# Comparing takes time that grows with the square of the length, so long texts go line by line.
MOST_WORDS = 3_000

Authored = World | Card | Persona | Trigger

# A revert never moves, publishes or unlocks anything, nor changes its slug.
NOT_REVERTED = frozenset(
    {"id", "world", "batch", "slug", "visibility", "hidden", "locked", "watch_list"}
)


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def compare_texts(old: str, new: str) -> list[Piece]:
    """Return pieces that spell `old` without the added ones, and `new` without the removed."""
    before, after = (re.findall(r"\S+\s*|\s+", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_WORDS:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    pieces = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if verb == "equal":
            pieces.append(Piece("same", "".join(before[start:end])))
        else:
            pieces.append(Piece("removed", "".join(before[start:end])))
            pieces.append(Piece("added", "".join(after[new_start:new_end])))
    return [piece for piece in pieces if piece.text]


def format_value(value: object) -> str:
    """Return a field's value as a writer would read it."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return "\n".join(map(format_value, value))
        case dict():
            return json.dumps(value, ensure_ascii=False, sort_keys=True)
        case _:
            return str(value).replace("\r\n", "\n")


@dataclass(frozen=True)
class Change:
    field: str
    label: str
    old: Any
    new: Any
    # A world's starting state, which is compared row by row.
    is_definition: bool = False

    @property
    def pieces(self) -> list[Piece]:
        describe = describe_state if self.is_definition else format_value
        return compare_texts(describe(self.old), describe(self.new))


@dataclass(frozen=True)
class Version:
    id: int
    at: datetime
    by: str | None
    reason: str
    is_first: bool
    changes: list[Change]


def get_records(subject: Authored) -> QuerySet[Any]:
    return subject.history.select_related("history_user").order_by("-history_id")


def describe_versions(subject: Authored, records: Sequence[Any]) -> list[Version]:
    """Describe consecutive history records, each with its changes from the one before."""
    ids = sorted(record.history_id for record in records)
    earlier = get_records(subject).filter(history_id__lt=ids[0]).first() if ids else None
    by_id = {record.history_id: record for record in records}
    previous = dict(zip(ids, [earlier, *map(by_id.get, ids)], strict=False))
    return [_describe(subject, record, previous[record.history_id]) for record in records]


@transaction.atomic
def revert(subject: Authored, version_id: int) -> None:
    """Save an old version's fields as a new version, so that a revert can be reverted."""
    record: Any = get_object_or_404(subject.history, history_id=version_id)
    subject.refresh_from_db(from_queryset=type(subject).objects.select_for_update())  # type: ignore[arg-type]
    names = {field.name for field in record.tracked_fields} - NOT_REVERTED
    values = {name: getattr(record, name) for name in names}
    if isinstance(subject, Persona):
        require_unlocked(subject, values)
    values["_change_reason"] = f"Went back to {record.history_date:%d %b %Y, %H:%M}"
    vars(subject).update(values)
    subject.save()


def _describe(subject: Authored, record: Any, previous: Any) -> Version:
    differences = record.diff_against(previous).changes if previous else []
    return Version(
        id=record.history_id,
        at=record.history_date,
        by=record.history_user and record.history_user.get_username(),
        reason=record.history_change_reason or "",
        is_first=previous is None,
        changes=[
            Change(
                each.field,
                _get_label(subject, each.field),
                each.old,
                each.new,
                isinstance(subject, World) and each.field == "state",
            )
            for each in differences
        ],
    )


def _get_label(subject: Authored, name: str) -> str:
    return str(capfirst(getattr(subject._meta.get_field(name), "verbose_name", name)))
