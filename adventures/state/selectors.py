"""Read the state, and what a step changed, at a cost that doesn't grow with the story."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery

from adventures.models import Adventure, Rulebook, Step
from adventures.state.definition import Definition
from adventures.state.dice import Roll
from adventures.state.private import Private
from adventures.state.values import TEXT_LIMIT, Shared, Sheet, State
from turns.models import Player

CACHED_DEFINITIONS = 256
_NEWEST_FIRST = [f"-{field}" for field in Step.ORDER]


class Moment(NamedTuple):
    """Just before a step that is made by hand or by a trigger. With no id, after that depth."""

    depth: int
    step_id: int | None = None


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
    """Return the state as this player sees it, with what their secrets have changed."""
    return get_own_view(adventure, player.pk, get_shared(adventure))


def get_own_view(adventure: Adventure, player_id: int, shared: Shared) -> State:
    sheet, private = get_own_parts(adventure, player_id)
    return private.lay_over(State(shared, sheet))


def get_readers_view(adventure: Adventure, player: Player | None, *, alone: bool) -> State:
    """Return the state that a reply to this player may go by. Unless `alone`, others read it."""
    if alone and player:
        return get_state(adventure, player)
    # The sheet of someone outside the story is nobody else's business.
    sheet = get_sheet(adventure, player.pk if player and player.in_story else None)
    return State(get_shared(adventure), sheet)


def get_own_parts(
    adventure: Adventure, player_id: int | None, *, before_depth: int | None = None
) -> tuple[Sheet, Private]:
    if player_id is None:
        return Sheet(), Private()
    return _read_own_parts(adventure, _get_steps(before_depth, player=player_id))


def get_layers(
    adventure: Adventure, player_id: int | None, before: Moment | None
) -> tuple[State, Private]:
    """Return the open state and a player's private values, as they were then or are now."""
    steps = _get_steps(None, adventure=adventure.pk)
    if before and before.step_id:
        same_turn = Q(manual=False) | Q(pk__lt=before.step_id)
        steps = steps.filter(Q(depth__lt=before.depth) | Q(same_turn, depth=before.depth))
    elif before:
        steps = steps.filter(depth__lte=before.depth)
    sheet, private = _read_own_parts(adventure, steps.filter(player=player_id))
    shared = read_shared(adventure, steps.values_list("shared", flat=True).first())
    return State(shared, sheet), private


def list_later_layers(
    adventure: Adventure, player_id: int, depth: int
) -> Iterator[tuple[int, State, Private]]:
    """Yield the same after each later step, with its turn. The cost grows with their number."""
    state, private = get_layers(adventure, player_id, Moment(depth))
    sheet = state.sheet
    steps = Step.objects.filter(adventure=adventure, active=True, depth__gt=depth)
    for step in steps.order_by(*Step.ORDER).only("turn", "player", "shared", "sheet", "private"):
        if step.player_id == player_id:
            sheet, private = _read_sheet(adventure, step.sheet), Private.load(step.private)
        yield step.turn_id or 0, State(read_shared(adventure, step.shared), sheet), private


def _read_own_parts(adventure: Adventure, steps: QuerySet[Step]) -> tuple[Sheet, Private]:
    sheet, private = steps.values_list("sheet", "private").first() or (None, None)
    return _read_sheet(adventure, sheet), Private.load(private)


def get_shared(adventure: Adventure, *, before_depth: int | None = None) -> Shared:
    return read_shared(adventure, next(iter(get_shared_snapshot(adventure.pk, before_depth)), None))


def get_sheet(
    adventure: Adventure, player_id: int | None, *, before_depth: int | None = None
) -> Sheet:
    return get_own_parts(adventure, player_id, before_depth=before_depth)[0]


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
            by_hand = step.manual and step.player_id is not None and step.firing_id is None
            notes.append(Note("manual" if by_hand else "change", outcome["text"]))
    return notes
