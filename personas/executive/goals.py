"""A character's goals: those that its creator wrote, its promises, and its activities."""

from collections.abc import Sequence

from django.db.models import F, QuerySet

from memory.models import ClaimKind, Memory, Note
from personas.executive.tick_context import STILL_COUNTS, TickContext
from personas.models import Character, Goal
from personas.models.personas import split_lines
from turns.models import Turn

Status = Goal.Status

AUTHORED_PRIORITY = 25
PROMISE_PRIORITY = 60


def get_open_goals(character_id: int) -> QuerySet[Goal]:
    unfinished = [Status.WAITING, Status.ACTIVE, Status.SUSPENDED]
    goals = Goal.objects.filter(STILL_COUNTS, character=character_id, status__in=unfinished)
    return goals.order_by("-priority", "pk")


def list_passive_goals(moment: TickContext) -> list[Goal]:
    """Return the goals that have no activity and only cause thoughts, by priority."""
    goals = get_open_goals(moment.character.pk)
    concerns = goals.filter(activity="", audience__in=moment.scope.audiences)
    has_changed = _follow_persona(moment.character, list(concerns))
    return list(concerns.all() if has_changed else concerns)


def follow_claims(notes: Sequence[Note]) -> None:
    """Give characters a goal for each promise that they have made themselves."""
    if promises := {note.memory_id for note in notes if note.kind == ClaimKind.PROMISE}:
        own = Memory.objects.filter(
            pk__in=promises, mode=Turn.Mode.REPLY, turn__character__mind=F("mind")
        )
        for memory in own.select_related("thread", "mind__character"):
            note_promise(memory.mind.character, memory)


def note_promise(character: Character, memory: Memory) -> None:
    """Add a goal if a claim says that the character's own words make a promise."""
    if memory.notes.filter(kind=ClaimKind.PROMISE).exists():
        details = {"audience": memory.thread.audience, "priority": PROMISE_PRIORITY}
        Goal.objects.get_or_create(character=character, memory=memory, defaults=details)


def set_status(goal: Goal, status: Status) -> None:
    if goal.status != status:
        goal.status = status
        goal.save(update_fields=["status"])


def _follow_persona(character: Character, concerns: list[Goal]) -> bool:
    """Sync the authored goals with the persona, and say whether any changed."""
    written = list(dict.fromkeys(split_lines(character.persona.goals)))
    authored = [goal for goal in concerns if goal.memory_id is None]
    if [goal.text for goal in authored] == written:
        return False
    Goal.objects.filter(pk__in=[goal.pk for goal in authored]).delete()
    Goal.objects.bulk_create(
        Goal(character=character, text=text, secret=True, priority=max(1, AUTHORED_PRIORITY - rank))
        for rank, text in enumerate(written)
    )
    return True
