"""What a character does with itself. The executive starts, suspends, resumes and ends these."""

from typing import Protocol

from personas.executive.activities import idling, reading, visiting
from personas.executive.moment import Moment
from personas.models import Goal, Thought


class Activity(Protocol):
    """Each is a module. All that it needs to carry on must be in its goal's `progress`."""

    NAME: str
    # How likely it is to be taken up when there is nothing else to do.
    APPEAL: float
    # Whether a finished goal is kept, so that its subject isn't taken up again.
    ONCE_EACH: bool

    def propose(self, moment: Moment, thought: Thought | None) -> Goal | None:
        """Return an unsaved goal, for that thought or for its own sake, if there is one to have."""

    def step(self, moment: Moment, goal: Goal) -> bool:
        """Do a little of it, with no model, and say whether it is finished."""


ACTIVITIES: dict[str, Activity] = {each.NAME: each for each in (idling, reading, visiting)}
