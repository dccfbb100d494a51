"""Start, suspend, resume and end a character's activities.

The functions take the goals that have an activity, most urgent first, and keep that order.
"""

from typing import Protocol

from personas.executive.activities import idling, reading, visiting
from personas.executive.goals import get_open_goals, set_status
from personas.executive.tick_context import TickContext
from personas.models import Goal, Thought

Status = Goal.Status


def list_activity_goals(character_id: int) -> list[Goal]:
    return list(get_open_goals(character_id).exclude(activity=""))


def carry_on(moment: TickContext, goals: list[Goal]) -> list[Goal]:
    """Take a step of the most urgent goal, or find something to do if there is none."""
    if not goals:
        return _start_activity(moment, goals, None)
    goal = goals[0]
    if not ACTIVITIES[goal.activity].step(moment, goal):
        goal.save(update_fields=["progress"])
        return goals
    if ACTIVITIES[goal.activity].ONCE_EACH:
        goal.status = Status.DONE
        goal.save(update_fields=["progress", "status"])
    else:
        Goal.objects.filter(pk=goal.pk).delete()
    return goals[1:]


def catch_up(moment: TickContext, goals: list[Goal], steps: int) -> list[Goal]:
    for _ in range(steps):
        goals = carry_on(moment, goals)
    return goals


def respond(moment: TickContext, thought: Thought, goals: list[Goal]) -> list[Goal]:
    """Let a thought give rise to a goal: a rumor to a visit, a piece of lore to reading it."""
    return _start_activity(moment, goals, thought)


def suspend(goals: list[Goal]) -> None:
    for goal in goals:
        if goal.status == Status.ACTIVE:
            set_status(goal, Status.SUSPENDED)


def resume(goals: list[Goal], *, switch: bool) -> str:
    """Return the active goal's activity. With `switch`, first activate the most urgent goal."""
    if switch and goals:
        suspend(goals[1:])
        set_status(goals[0], Status.ACTIVE)
    return next((goal.activity for goal in goals if goal.status == Status.ACTIVE), idling.NAME)


def _start_activity(moment: TickContext, goals: list[Goal], thought: Thought | None) -> list[Goal]:
    under_way = {goal.activity for goal in goals}
    activities = [each for name, each in ACTIVITIES.items() if name not in under_way]
    # A weighted shuffle, so that one with nothing to offer passes its chance to the next.
    activities.sort(key=lambda each: -(moment.rng.random() ** (1 / each.APPEAL)))
    for activity in activities:
        if goal := activity.propose(moment, thought):
            goal.character, goal.activity = moment.character, activity.NAME
            goal.save()
            return sorted([*goals, goal], key=lambda each: -each.priority)
    return goals


class Activity(Protocol):
    """An activity is a module. It keeps all of its state in its goal's `progress`."""

    NAME: str
    # How likely it is to be taken up when there is nothing else to do.
    APPEAL: float
    # Whether a finished goal is kept, so that its subject isn't taken up again.
    ONCE_EACH: bool

    def propose(self, moment: TickContext, thought: Thought | None) -> Goal | None:
        """Return an unsaved goal, for that thought or for its own sake, if there is one to have."""

    def step(self, moment: TickContext, goal: Goal) -> bool:
        """Do a little of it, with no model, and say whether it is finished."""


ACTIVITIES: dict[str, Activity] = {each.NAME: each for each in (idling, reading, visiting)}
