"""Read the state, and what a step changed, at a cost that doesn't grow with the story."""

from functools import lru_cache
from typing import Literal, NamedTuple
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from adventures.models import Adventure, Rulebook, Step
from adventures.state.definition import Definition
from adventures.state.dice import Roll
from adventures.state.values import TEXT_LIMIT, Shared, Sheet, State
from turns.models import Player

CACHED_DEFINITIONS = 256
_NEWEST_FIRST = [f"-{field}" for field in Step.ORDER]


def get_definition(adventure: Adventure) -> Definition:
    """Return the adventure's definition. It never changes, so each `adventure` reads it once."""
    try:
        return _read_definition(adventure.rulebook.definition)
    except Rulebook.DoesNotExist:
        return Definition()


@lru_cache(maxsize=CACHED_DEFINITIONS)
def _read_definition(stored: str) -> Definition:
    return Definition.model_validate_json(stored)


def get_place(adventure: Adventure) -> str:
    """Return where the scene is now, or ""."""
    return get_shared(adventure).location


def get_state(adventure: Adventure, player: Player) -> State:
    return State(get_shared(adventure), get_sheet(adventure, player.pk))


def get_shared(adventure: Adventure, *, before_depth: int | None = None) -> Shared:
    return read_shared(adventure, next(iter(get_shared_snapshot(adventure.pk, before_depth)), None))


def get_sheet(
    adventure: Adventure, player_id: int | None, *, before_depth: int | None = None
) -> Sheet:
    if player_id is None:
        return Sheet()
    snapshots = _get_steps(before_depth, player=player_id).values_list("sheet", flat=True)
    return _read_sheet(adventure, snapshots.first())


def list_sheets(adventure: Adventure, players: list[Player]) -> list[tuple[Player, Sheet]]:
    newest = Subquery(_get_steps(None, player=OuterRef("pk")).values("sheet")[:1])
    rows = Player.objects.filter(pk__in=[player.pk for player in players])
    snapshots = dict(rows.values_list("pk", newest))
    return [(player, _read_sheet(adventure, snapshots.get(player.pk))) for player in players]


def get_name(player: Player, sheet: Sheet) -> str:
    return sheet.name or " ".join((player.name or player.external_id).split())[:TEXT_LIMIT].rstrip()


def get_shared_snapshot(adventure_id: UUID, before_depth: int | None = None) -> QuerySet[Step, str]:
    """Return the newest snapshot of the shared state, if it has ever changed."""
    return _get_steps(before_depth, adventure=adventure_id).values_list("shared", flat=True)[:1]


def read_shared(adventure: Adventure, snapshot: str | None) -> Shared:
    if snapshot is None:
        return get_definition(adventure).start_shared()
    return Shared.model_validate_json(snapshot)


def _get_steps(before_depth: int | None, **whose: object) -> QuerySet[Step]:
    steps = Step.objects.filter(active=True, **whose).order_by(*_NEWEST_FIRST)
    return steps if before_depth is None else steps.filter(depth__lt=before_depth)


def _read_sheet(adventure: Adventure, snapshot: str | None) -> Sheet:
    if snapshot is None:
        return get_definition(adventure).start_sheet()
    return Sheet.model_validate_json(snapshot)


class Note(NamedTuple):
    kind: Literal["roll", "change", "rejected", "manual", "taken_back"]
    text: str


def list_notes(step: Step) -> list[Note]:
    notes = [Note("roll", str(Roll.model_validate(step.roll)))] if step.roll else []
    for outcome in step.outcomes:
        if outcome["change"].get("taken_back"):
            notes.append(Note("taken_back", outcome["text"]))
        elif outcome["rejected"]:
            notes.append(Note("rejected", outcome["text"]))
        else:
            by_hand = step.manual and step.player_id is not None
            notes.append(Note("manual" if by_hand else "change", outcome["text"]))
    return notes
