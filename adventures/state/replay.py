"""Recompute the state snapshots of later steps when an earlier step changes."""

from collections.abc import Sequence

from django.db.models import F, Q

from adventures.models import Adventure, Step
from adventures.state import selectors
from adventures.state.definition import Definition
from adventures.state.private import SECTIONS, Private
from adventures.state.rules import Outcome, apply_changes, apply_proposal, subtract_counted_changes
from adventures.state.values import Change, Sheet, State
from turns.audience import EVERYONE

_RESULTS = ("outcomes", "shared", "sheet", "private")
_WRITE_ROWS = 200


def play_step(
    step: Step,
    state: State,
    definition: Definition,
    counted: Sequence[Outcome] | None,
    private: Private | None = None,
) -> State:
    """Set a step's outcomes and snapshots, and return the state after it.

    For a reply's step, `counted` holds the outcomes of the action that it answers. `private` is
    what only the step's player saw before it.
    """
    private = private or Private()
    asked = [Change.model_validate(change) for change in step.changes]
    changes = [change for change in asked if not change.taken_back]
    unseen: list[Outcome] = []
    if step.audience != EVERYONE:
        secrets = [change for change in changes if change.section in SECTIONS]
        private, unseen = private.take(secrets, state, definition)
        changes = [change for change in changes if change not in secrets]
    if counted is None:
        state, outcomes = apply_changes(state, changes, definition, manual=step.manual)
    else:
        state, outcomes = apply_proposal(
            state, subtract_counted_changes(changes, counted), definition
        )
    refused = [outcome.change for outcome in outcomes if outcome.rejected]
    step.private = private.drop([change for change in changes if change not in refused]).dump()
    outcomes += unseen
    outcomes += [Outcome(change=c, text=c.subject, rejected=True) for c in asked if c.taken_back]
    step.outcomes = [outcome.model_dump() for outcome in outcomes]
    step.shared, step.sheet = state.shared.model_dump_json(), state.sheet.model_dump_json()
    return state


def list_outcomes(step: Step | None) -> list[Outcome]:
    return [Outcome.model_validate(each) for each in step.outcomes] if step else []


def replay_after(adventure: Adventure, step: Step) -> None:
    """Follow a manual step that started or stopped counting. The story must be locked."""
    later = Q(depth__gt=step.depth) | Q(depth=step.depth, manual=True, pk__gt=step.pk)
    if Step.objects.filter(later, adventure=adventure, active=True).exists():
        replay_from(adventure, step.depth)
    elif step.active:
        # A game's players all put their steps at one depth, and those needn't be played again.
        moment = selectors.Moment(step.depth, step.pk)
        state, private = selectors.get_layers(adventure, step.player_id, moment)
        play_step(step, state, selectors.get_definition(adventure), None, private)
        step.save(update_fields=_RESULTS)


def replay_from(adventure: Adventure, depth: int) -> None:
    """Play the steps at this depth and after it again. The story must be locked."""
    later = Step.objects.filter(adventure=adventure, active=True, depth__gte=depth)
    steps = list(later.annotate(answers_id=F("turn__answers")).order_by(*Step.ORDER))
    if not steps:
        return
    definition = selectors.get_definition(adventure)
    shared = selectors.get_shared(adventure, before_depth=depth)
    own: dict[int | None, tuple[Sheet, Private]] = {}
    answered = Step.objects.filter(
        turn__in=later.values("turn__answers"), manual=False, depth__lt=depth
    )
    derived = {step.turn_id: step for step in answered}
    stale = []
    for step in steps:
        sheet, private = own.get(step.player_id) or selectors.get_own_parts(
            adventure, step.player_id, before_depth=depth
        )
        before = _get_results(step)
        proposed = step.answers_id and not step.manual
        counted = list_outcomes(derived.get(step.answers_id)) if proposed else None
        state = play_step(step, State(shared, sheet), definition, counted, private)
        shared, own[step.player_id] = state.shared, (state.sheet, Private.load(step.private))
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
