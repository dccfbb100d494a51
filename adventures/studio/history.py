"""The versions of a world, a card or a persona: what each changed, and going back to one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.text import capfirst

from adventures.models import Card, World
from adventures.studio.diffs import Piece, compare_texts, write_out
from personas.authoring import require_unlocked
from personas.models import Persona

Authored = World | Card | Persona

# Going back to older words never moves, renames, publishes or unlocks a thing.
NOT_REVERTED = frozenset(
    {"id", "world", "batch", "slug", "visibility", "hidden", "locked", "watch_list"}
)


@dataclass(frozen=True)
class Change:
    field: str
    label: str
    old: Any
    new: Any

    @property
    def pieces(self) -> list[Piece]:
        return compare_texts(write_out(self.old), write_out(self.new))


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
    """Return an unbroken run of records, each with what it changed in the one before."""
    ids = sorted(record.history_id for record in records)
    earlier = get_records(subject).filter(history_id__lt=ids[0]).first() if ids else None
    by_id = {record.history_id: record for record in records}
    previous = dict(zip(ids, [earlier, *map(by_id.get, ids)], strict=False))
    return [_describe(subject, record, previous[record.history_id]) for record in records]


@transaction.atomic
def revert(subject: Authored, version_id: int) -> None:
    """Put back a version's words as a new version, so that going back can itself be undone."""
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
            Change(each.field, _get_label(subject, each.field), each.old, each.new)
            for each in differences
        ],
    )


def _get_label(subject: Authored, name: str) -> str:
    return str(capfirst(getattr(subject._meta.get_field(name), "verbose_name", name)))
