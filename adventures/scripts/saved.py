"""Read and store what an adventure's script has kept: its state, and its changes to cards.

Each run stores only what it changed, and counts while its turn is on the path, so undo, redo and
retry write nothing here. Now and then a turn also takes a snapshot, from which reading starts.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet, Subquery
from django.db.models.functions import Coalesce
from pydantic import BaseModel, ValidationError

from adventures.models import ScriptRun
from adventures.scripts.changes import apply_changes, list_changes
from turns.database import in_batches
from turns.models import Turn
from turns.prepared import prepared_rows

RUNS_BETWEEN_SNAPSHOTS = 48


class Saved(BaseModel):
    state: dict[str, Any] = {}
    # By id: the fields of a script's own card, those changed of another, or None if it is removed.
    cards: dict[str, dict[str, str] | None] = {}
    # The ids of the cards that don't follow the card that they would have followed.
    moved: list[str] = []


class Loaded(NamedTuple):
    saved: Saved
    runs_since_snapshot: int


class _Run(NamedTuple):
    changes: str
    snapshot: str


def _get_runs(adventure_id: UUID) -> QuerySet[ScriptRun]:
    """Return the runs that count, from the last one that has a snapshot."""
    runs = ScriptRun.objects.filter(adventure=adventure_id, turn__active=True)
    return runs.filter(pk__gte=Coalesce(_select_last_snapshot(adventure_id), 0)).order_by("pk")


_read_runs = prepared_rows(_Run, _get_runs)


def _select_last_snapshot(adventure_id: UUID) -> Subquery:
    runs = ScriptRun.objects.filter(adventure=adventure_id, turn__active=True, snapshot__gt="")
    return Subquery(runs.order_by("-pk").values("pk")[:1])


def load_saved(adventure_id: UUID) -> Loaded:
    runs = _read_runs(adventure_id)
    snapshot = runs.pop(0).snapshot if runs and runs[0].snapshot else Saved().model_dump_json()
    later = [run.changes for run in runs]
    document = json.loads(snapshot)
    # An archive can hold anything.
    for changes in filter(None, later):
        with suppress(ValueError, TypeError, RecursionError):
            apply_changes(document, json.loads(changes))
    try:
        return Loaded(Saved.model_validate(document), len(later))
    except ValidationError:
        return Loaded(Saved(), RUNS_BETWEEN_SNAPSHOTS)


def describe_changes(before: Saved, after: Saved) -> str:
    """Return a run's `changes`."""
    changes = list_changes(vars(before), vars(after))
    return write_json(changes) if changes else ""


def store_runs(turn: Turn, runs: Sequence[ScriptRun], snapshot: Saved | None = None) -> None:
    """Store runs with their turn. Only the newest turn may take a snapshot."""
    adventure_id = turn.conversation.adventure_id
    for run in runs:
        run.pk, run.adventure_id, run.turn = None, adventure_id, turn
    if snapshot and runs:
        # The one before stays, so that an undo or a retry needn't read from the beginning. Any
        # that are newer belong to other replies, which a player may still choose.
        snapshots = ScriptRun.objects.filter(adventure=adventure_id, snapshot__gt="")
        snapshots.filter(pk__lt=_select_last_snapshot(adventure_id)).update(snapshot="")
        runs[-1].snapshot = write_json(vars(snapshot))
    ScriptRun.objects.bulk_create(runs)


def strike_words(adventure_id: UUID, strike: Callable[[str], str]) -> None:
    """Put every text that a script has kept through `strike`. A key that it changes goes whole."""

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: walk(each) for key, each in value.items() if strike(key) == key}
        if isinstance(value, list):
            return list(map(walk, value))
        return strike(value) if isinstance(value, str) else value

    runs = ScriptRun.objects.filter(adventure=adventure_id)
    for batch in in_batches(list(runs.values_list("pk", flat=True))):
        for pk, *stored in runs.filter(pk__in=batch).values_list("pk", "changes", "report"):
            changes, report = stored
            try:
                changes = changes and write_json(
                    [walk(each) for each in json.loads(changes) if walk(each[0]) == each[0]]
                )
                report = report and write_json(walk(json.loads(report)))
            except (ValueError, TypeError, LookupError, RecursionError):
                changes = report = ""
            if [changes, report] != stored:
                runs.filter(pk=pk).update(changes=changes, report=report)


def drop_snapshots(adventure_id: UUID) -> None:
    """Call this after a run is rewritten or deleted."""
    ScriptRun.objects.filter(adventure=adventure_id, snapshot__gt="").update(snapshot="")


def write_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
