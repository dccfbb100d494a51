"""The default activity: wait a few steps, then recall a memory."""

from personas.executive import thoughts
from personas.executive.thought_sources import reminisce
from personas.executive.tick_context import TickContext
from personas.models import Goal, Thought

NAME = "idle"
APPEAL = 1.0
ONCE_EACH = False
STEPS = 3


def propose(moment: TickContext, thought: Thought | None) -> Goal | None:
    return None if thought else Goal(text="Let the mind wander.", priority=0, progress={"steps": 0})


def step(moment: TickContext, goal: Goal) -> bool:
    goal.progress["steps"] += 1
    if goal.progress["steps"] < STEPS:
        return False
    thoughts.add_thoughts(moment, thoughts.read_thoughts(moment), reminisce(moment))
    return True
