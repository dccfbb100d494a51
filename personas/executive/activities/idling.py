"""Thinking, and nothing else."""

from personas.executive import stream
from personas.executive.moment import Moment
from personas.executive.producers import reminisce
from personas.models import Goal, Thought

NAME = "idle"
APPEAL = 1.0
ONCE_EACH = False
STEPS = 3


def propose(moment: Moment, thought: Thought | None) -> Goal | None:
    return None if thought else Goal(text="Let the mind wander.", priority=0, progress={"steps": 0})


def step(moment: Moment, goal: Goal) -> bool:
    goal.progress["steps"] += 1
    if goal.progress["steps"] < STEPS:
        return False
    stream.add_thoughts(moment, stream.read_thoughts(moment), reminisce(moment))
    return True
