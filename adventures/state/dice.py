"""Skill checks: which skill an action uses, and the result of the roll."""

from collections.abc import Mapping

from adventures.state.definition import Definition
from adventures.state.values import StateModel
from prose.matching import Matcher


class Roll(StateModel):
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
    """Return the skill that an action uses, or "". A skill's name wins over a trigger word."""
    triggers = {word: name for name, skill in definition.skills.items() for word in skill.triggers}
    callers = {name: name for name in skills} | triggers
    found = Matcher(callers).find(deed)
    return next((skill for word, skill in callers.items() if word in found), "")
