"""Changing the state. Whatever isn't atomic here needs a transaction and the story's lock."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef

from adventures.models import Adventure, Rulebook, Step
from adventures.models.state import BEFORE_THE_STORY
from adventures.play.scenes import list_places
from adventures.state import action_parser, selectors
from adventures.state.carried_corrections import carry_corrections
from adventures.state.definition import Definition
from adventures.state.dice import Roll, find_skill
from adventures.state.edited_replies import review_changes
from adventures.state.replay import list_outcomes, play_step, replay_from
from adventures.state.rules import Outcome, apply_changes
from adventures.state.values import TEXT_LIMIT, Change, Shared, State
from prose.posts import drop_unspoken
from turns import events, log
from turns.database import atomic_with_retry
from turns.errors import Forbidden, Invalid
from turns.models import Conversation, Player, Turn


@dataclass(frozen=True)
class PlannedStep:
    """What a turn will do once it is stored at the end of the story."""

    place: str
    step: Step | None = None
    # The shared state after the turn.
    shared: Shared | None = None

    def attach(self, turn: Turn) -> None:
        if self.step:
            self.step.turn, self.step.depth = turn, turn.depth
            self.step.save()


def begin_state(adventure: Adventure, definition: Definition) -> None:
    Rulebook.objects.create(adventure=adventure, definition=definition.model_dump_json())


def plan_action(adventure: Adventure, action: Turn, shared: Shared | None = None) -> PlannedStep:
    """Roll the check that an action calls for, and find what it plainly changes.

    `shared` is the state as it is now, if that was read under the lock.
    """
    step = Step(adventure=adventure, player_id=action.player_id)
    _derive(adventure, step, action)
    return _plan(adventure, step, None, shared)


def plan_reply(adventure: Adventure, action: Turn, proposed: Sequence[Change]) -> PlannedStep:
    """Check the changes that a reply proposes for the player whose action it answers."""
    step = Step(adventure=adventure, player_id=action.player_id, changes=_dump(proposed))
    counted = Step.objects.filter(turn=action, manual=False).first() if proposed else None
    return _plan(adventure, step, list_outcomes(counted))


def add_changes(adventure: Adventure, action: Turn, proposed: Sequence[Change]) -> None:
    """Add to what a stored action changes. The rules check these as they do any other."""
    step = Step.objects.filter(turn=action, manual=False).first() or Step(
        adventure=adventure, turn=action, player_id=action.player_id, depth=action.depth
    )
    step.changes, step.revision = [*step.changes, *_dump(proposed)], action.revision
    step.save()
    replay_from(adventure, action.depth)


@atomic_with_retry
def correct_state(
    adventure: Adventure, player: Player, changes: Sequence[Change], *, sheet_only: bool = False
) -> None:
    """Make all of a player's own changes, at the story's last turn, or refuse them all."""
    story = log.lock(adventure.story.pk)
    definition = selectors.get_definition(adventure)
    state = selectors.get_state(adventure, player)
    unchanged = Change(section="name", value=selectors.get_name(player, state.sheet))
    # Removals go first, to make room.
    changes = sorted((c for c in changes if c != unchanged), key=lambda c: bool(c.value))
    after, outcomes = apply_changes(state, changes, definition, manual=True)
    if sheet_only and after.shared != state.shared:
        raise Forbidden("Only the adventure's owner can correct what all its players share.")
    for outcome in outcomes:
        if outcome.rejected:
            field = f"{outcome.change.section}.{outcome.change.name}".rstrip(".")
            raise Invalid(field, f"{outcome.text}.")
    # A value sent back unchanged is no correction, and mustn't be fixed in later replays.
    changed = {(each.change.section, each.change.name.casefold()) for each in outcomes}
    if made := [each for each in changes if (each.section, each.name.casefold()) in changed]:
        _add_manual_step(adventure, story, story.head, player, made)


@transaction.atomic
def move_to(adventure: Adventure, turn: Turn, place: str) -> None:
    """Move the scene as of a stored turn of the story. The move counts while that turn does."""
    story = log.lock(adventure.story.pk)
    change = Change(section="location", value=" ".join(place.split())[:TEXT_LIMIT])
    _add_manual_step(adventure, story, story.turns.get(pk=turn.pk), None, [change])


def keep_supported_changes(reply: Turn, text: str) -> None:
    """Before a reply gets new words, mark which of its changes those words take back."""
    if step := Step.objects.filter(turn=reply, manual=False).first():
        changes = [Change.model_validate(change) for change in step.changes]
        step.changes = _dump(review_changes(changes, reply.text, text))
        # Rewording drops all the changes of a step that isn't of the new revision.
        step.revision = reply.revision + 1
        step.save(update_fields=["changes", "revision"])


def follow_path(story: Conversation, turns: Sequence[Turn]) -> None:
    """Bring the state in line with turns that joined the path, left it, or were reworded."""
    for turn in turns:
        if turn.revision > 1:
            _derive_again(story.adventure, turn)
    first = min(turns, key=lambda turn: turn.depth)
    depth = first.depth
    if not first.is_action and carry_corrections(turns, first):
        depth -= 1
    on_path = Exists(Turn.objects.filter(pk=OuterRef("turn"), active=True))
    steps = Step.objects.filter(turn__in=turns).exclude(firing__stands=False)
    if steps.update(active=on_path):
        replay_from(story.adventure, depth)


def _plan(
    adventure: Adventure,
    step: Step,
    counted: Sequence[Outcome] | None,
    shared: Shared | None = None,
) -> PlannedStep:
    shared = shared or selectors.get_shared(adventure)
    if not step.changes and not step.roll:
        return PlannedStep(shared.location, shared=shared)
    sheet, private = selectors.get_own_parts(adventure, step.player_id)
    # A reply that merely repeats what a secret has changed mustn't make that last.
    step.changes = [each for each in step.changes if not private.repeats(Change(**each))]
    definition = selectors.get_definition(adventure)
    state = play_step(step, State(shared, sheet), definition, counted, private)
    return PlannedStep(state.shared.location, step, state.shared)


def _derive(adventure: Adventure, step: Step, turn: Turn) -> None:
    """Give a step the roll and the changes that follow by rule from its turn's words."""
    is_deed = turn.mode == Turn.Mode.DO and not turn.off_story
    roll = _roll_check(adventure, step, turn.text) if is_deed else None
    step.roll = roll and roll.model_dump()
    # What a failed attempt still achieves is for the narrator to say.
    done = is_deed and (roll is None or roll.succeeded)
    step.changes = _dump(_parse_action(adventure, drop_unspoken(turn.text))) if done else []
    step.revision = turn.revision


def _parse_action(adventure: Adventure, text: str) -> list[Change]:
    people = [name for each in adventure.cast for name in (each.persona.name, each.persona.slug)]
    return action_parser.find_changes(text, places=list_places(adventure), people=people)


def _derive_again(adventure: Adventure, turn: Turn) -> None:
    step = Step.objects.filter(turn=turn, manual=False).first()
    if step is None and turn.mode == Turn.Mode.DO:
        step = Step(adventure=adventure, turn=turn, player_id=turn.player_id, depth=turn.depth)
    if step and step.revision != turn.revision:
        _derive(adventure, step, turn)
        step.save()


def _roll_check(adventure: Adventure, step: Step, text: str) -> Roll | None:
    definition = selectors.get_definition(adventure)
    if definition.dice is None:
        return None
    before_depth = step.depth if step.turn_id else None
    skills = selectors.get_sheet(adventure, step.player_id, before_depth=before_depth).skills
    skill = find_skill(". ".join(action_parser.list_stated_actions(text)), skills, definition)
    if not skill:
        return None
    # Rewording an action is no way to roll again.
    die = step.roll["die"] if step.roll else throw_die(definition.dice.sides)
    return Roll(skill=skill, die=die, bonus=skills[skill], **definition.dice.model_dump())


def throw_die(sides: int) -> int:
    return secrets.randbelow(sides) + 1


def _add_manual_step(
    adventure: Adventure,
    story: Conversation,
    turn: Turn | None,
    player: Player | None,
    changes: Sequence[Change],
) -> None:
    step = Step.objects.create(
        adventure=adventure,
        turn=turn,
        depth=turn.depth if turn else BEFORE_THE_STORY,
        active=turn is None or turn.active,
        player=player,
        manual=True,
        changes=_dump(changes),
    )
    replay_from(adventure, step.depth)
    events.announce_change(story, turn_id=step.turn_id)


def _dump(changes: Sequence[Change]) -> list[dict[str, object]]:
    return [change.model_dump(exclude_defaults=True) for change in changes]
