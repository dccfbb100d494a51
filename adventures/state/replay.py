"""Recompute the state snapshots of later steps when an earlier step changes."""

from collections.abc import Sequence

from django.db.models import F

from adventures.models import Adventure, Step
from adventures.state import selectors
from adventures.state.definition import Definition
from adventures.state.rules import Outcome, apply_changes, apply_proposal, subtract_counted_changes
from adventures.state.values import Change, Sheet, State

_RESULTS = ("outcomes", "shared", "sheet")
_WRITE_ROWS = 200


def play_step(
    step: Step, state: State, definition: Definition, counted: Sequence[Outcome] | None
) -> State:
    """Set a step's outcomes and snapshots, and return the state after it.

    For a reply's step, `counted` holds the outcomes of the action that it answers.
    """
    asked = [Change.model_validate(change) for change in step.changes]
    changes = [change for change in asked if not change.taken_back]
    if counted is None:
        state, outcomes = apply_changes(state, changes, definition, manual=step.manual)
    else:
        state, outcomes = apply_proposal(
            state, subtract_counted_changes(changes, counted), definition
        )
    outcomes += [Outcome(change=c, text=c.subject, rejected=True) for c in asked if c.taken_back]
    step.outcomes = [outcome.model_dump() for outcome in outcomes]
    step.shared, step.sheet = state.shared.model_dump_json(), state.sheet.model_dump_json()
    return state


def list_outcomes(step: Step | None) -> list[Outcome]:
    return [Outcome.model_validate(each) for each in step.outcomes] if step else []


def replay_from(adventure: Adventure, depth: int) -> None:
    """Play the steps at this depth and after it again. The story must be locked."""
    later = Step.objects.filter(adventure=adventure, active=True, depth__gte=depth)
    steps = list(later.annotate(answers_id=F("turn__answers")).order_by(*Step.ORDER))
    if not steps:
        return
    definition = selectors.get_definition(adventure)
    shared = selectors.get_shared(adventure, before_depth=depth)
    sheets: dict[int | None, Sheet] = {}
    answered = Step.objects.filter(
        turn__in=later.values("turn__answers"), manual=False, depth__lt=depth
    )
    derived = {step.turn_id: step for step in answered}
    stale = []
    for step in steps:
        if step.player_id not in sheets:
            sheets[step.player_id] = selectors.get_sheet(
                adventure, step.player_id, before_depth=depth
            )
        before = _get_results(step)
        proposed = step.answers_id and not step.manual
        counted = list_outcomes(derived.get(step.answers_id)) if proposed else None
        state = play_step(step, State(shared, sheets[step.player_id]), definition, counted)
        shared, sheets[step.player_id] = state.shared, state.sheet
        if not step.manual:
            derived[step.turn_id] = step
        if _get_results(step) != before:
            stale.append(step)
    # An upsert, because bulk_update builds a CASE for every value and is many times slower.
    Step.objects.bulk_create(
        stale, _WRITE_ROWS, update_conflicts=True, update_fields=_RESULTS, unique_fields=["id"]
    )


def _get_results(step: Step) -> Sequence[object]:
    return [getattr(step, field) for field in _RESULTS]
