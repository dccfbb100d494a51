"""Skill checks: which skill an action uses, and the result of the roll."""

from collections.abc import Mapping

from adventures.state.definition import Definition
from adventures.state.values import StateModel
from prose.matching import Matcher
from prose.messages import gettext_noop

_SUCCESS = gettext_noop(
    "%(skill)s check: rolled %(die)s on a d%(sides)s, %(bonus)s makes %(total)s "
    "against %(difficulty)s: success"
)
_FAILURE = gettext_noop(
    "%(skill)s check: rolled %(die)s on a d%(sides)s, %(bonus)s makes %(total)s "
    "against %(difficulty)s: failure"
)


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
        values = {"bonus": f"{self.bonus:+}", "total": self.die + self.bonus}
        return (_SUCCESS if self.succeeded else _FAILURE) % (self.model_dump() | values)


def find_skill(deed: str, skills: Mapping[str, int], definition: Definition) -> str:
    """Return the skill that an action uses, or "". A skill's name wins over a trigger word."""
    triggers = {word: name for name, skill in definition.skills.items() for word in skill.triggers}
    callers = {name: name for name in skills} | triggers
    found = Matcher(callers).find(deed)
    return next((skill for word, skill in callers.items() if word in found), "")
