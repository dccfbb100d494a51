"""The quests and fields that a secret has changed for one player, and that nobody else sees.

They lie over the state as that player reads it, until the player's own play changes them.
"""

from collections.abc import Sequence

from adventures.state.definition import Definition
from adventures.state.name_matching import find_name
from adventures.state.rules import Outcome, apply_changes
from adventures.state.values import Change, State, StateModel, Status, Value

SECTIONS = ("quests", "fields")


class Private(StateModel):
    # None for a quest that this player no longer has.
    quests: dict[str, Status | None] = {}
    fields: dict[str, Value] = {}

    @classmethod
    def load(cls, snapshot: str | None) -> "Private":
        return cls.model_validate_json(snapshot) if snapshot else cls()

    def dump(self) -> str:
        return self.model_dump_json() if self.quests or self.fields else ""

    def lay_over(self, state: State) -> State:
        """Return the state as the player sees it."""
        if not (self.quests or self.fields):
            return state
        seen = state.copy()
        quests = state.shared.quests | self.quests
        seen.shared.quests = {name: status for name, status in quests.items() if status}
        for fields in (seen.shared.fields, seen.sheet.fields):
            fields.update({name: self.fields[name] for name in fields.keys() & self.fields})
        return seen

    def take(
        self, changes: Sequence[Change], state: State, definition: Definition
    ) -> tuple["Private", list[Outcome]]:
        """Return these values with changes to quests and fields made, and what came of each."""
        before = self.lay_over(state)
        after, outcomes = apply_changes(before, changes, definition, manual=True)
        was, now = before.shared.quests, after.shared.quests
        quests = {name: now.get(name) for name in was | now if was.get(name) != now.get(name)}
        old, new = (each.shared.fields | each.sheet.fields for each in (before, after))
        fields = {name: value for name, value in new.items() if old[name] != value}
        return Private(quests=self.quests | quests, fields=self.fields | fields), outcomes

    def repeats(self, change: Change) -> bool:
        """Say whether a change only sets what the player already sees."""
        name = self._find_name(change)
        return name is not None and getattr(self, change.section)[name] == change.value

    def drop(self, changes: Sequence[Change]) -> "Private":
        """Return these values without those that were just changed in the open."""
        kept = self.model_copy(deep=True)
        for change in changes:
            if name := self._find_name(change):
                getattr(kept, change.section).pop(name, None)
        return kept

    def _find_name(self, change: Change) -> str | None:
        if change.section not in SECTIONS:
            return None
        return find_name(change.name, getattr(self, change.section))
