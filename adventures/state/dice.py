"""Checks of a skill."""

from collections.abc import Mapping

from adventures.state.definition import Definition
from adventures.state.values import Typed
from prose.matching import Matcher


class Roll(Typed):
    skill: str
    sides: int
    die: int
    bonus: int
    difficulty: int

    @property
    def succeeded(self) -> bool:
        return self.die + self.bonus >= self.difficulty

    def __str__(self) -> str:
        return (
            f"{self.skill} check: rolled {self.die} on a d{self.sides}, {self.bonus:+} makes "
            f"{self.die + self.bonus} against {self.difficulty}: "
            f"{'success' if self.succeeded else 'failure'}"
        )


def find_skill(deed: str, skills: Mapping[str, int], definition: Definition) -> str:
    """Return the skill that a deed calls on, or "". Its name counts for more than a trigger."""
    triggers = {word: name for name, skill in definition.skills.items() for word in skill.triggers}
    callers = {name: name for name in skills} | triggers
    found = Matcher(callers).find(deed)
    return next((skill for word, skill in callers.items() if word in found), "")
