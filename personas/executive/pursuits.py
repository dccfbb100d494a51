"""Starting, suspending, resuming and ending activities.

Each function takes the goals that have an activity, most urgent first, and returns them so.
"""

from personas.executive.activities import ACTIVITIES, idling
from personas.executive.moment import Moment
from personas.executive.scratchboard import get_open_goals, set_status
from personas.models import Goal, Thought

Status = Goal.Status


def list_pursuits(character_id: int) -> list[Goal]:
    return list(get_open_goals(character_id).exclude(activity=""))


def carry_on(moment: Moment, goals: list[Goal]) -> list[Goal]:
    """Take a step of the most urgent goal, or find something to do if there is none."""
    if not goals:
        return _take_up(moment, goals, None)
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


def catch_up(moment: Moment, goals: list[Goal], steps: int) -> list[Goal]:
    for _ in range(steps):
        goals = carry_on(moment, goals)
    return goals


def respond(moment: Moment, thought: Thought, goals: list[Goal]) -> list[Goal]:
    """Let a thought give rise to a goal: a rumor to a visit, a piece of lore to reading it."""
    return _take_up(moment, goals, thought)


def suspend(goals: list[Goal]) -> None:
    for goal in goals:
        if goal.status == Status.ACTIVE:
            set_status(goal, Status.SUSPENDED)


def resume(goals: list[Goal], *, switch: bool) -> str:
    """Return the activity of the active goal. With `switch`, the most urgent becomes that."""
    if switch and goals:
        suspend(goals[1:])
        set_status(goals[0], Status.ACTIVE)
    return next((goal.activity for goal in goals if goal.status == Status.ACTIVE), idling.NAME)


def _take_up(moment: Moment, goals: list[Goal], thought: Thought | None) -> list[Goal]:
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
