"""A character's goals: those that its creator wrote, its promises, and its activities."""

import regex
from django.db.models import QuerySet

from memory.models import Memory
from personas.executive.tick_context import STILL_COUNTS, TickContext
from personas.models import Character, Goal
from personas.models.personas import split_lines

Status = Goal.Status

AUTHORED_PRIORITY = 25
PROMISE_PRIORITY = 60

_PROMISE = regex.compile(
    r"(?i)\bI (?:promise|swear|give you my word)\b(?! (?:not|never|I won))"
    r"|\bI(?:['’]ll| will| shall) (?:ask|bring|check|fetch|find|get|look into|save|see to|send)\b"
)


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


def note_promise(character: Character, memory: Memory) -> None:
    """Add a goal if the character's own words make a promise."""
    if _PROMISE.search(memory.text):
        Goal.objects.create(
            character=character,
            memory=memory,
            audience=memory.thread.audience,
            priority=PROMISE_PRIORITY,
        )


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
