"""Accepting or rejecting each change to the state, whoever asks for it."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from adventures.state.definition import Definition, Entry, Skill, Stat
from adventures.state.name_matching import find_name, find_spelling
from adventures.state.values import (
    NUMBER_LIMIT,
    SHARED_TOKENS,
    SHEET_TOKENS,
    Change,
    State,
    StateModel,
    Status,
    Value,
)
from prose.messages import gettext_noop

STATUSES = get_args(Status)

_GAINED = gettext_noop("Gained %(number)s %(name)s")
_LOST = gettext_noop("Lost %(number)s %(name)s")
_TEXT_CHANGES = {
    "location": gettext_noop("Location: %(value)s"),
    "name": gettext_noop("Name: %(value)s"),
    "class": gettext_noop("Class: %(value)s"),
}
_QUEST_CHANGES = {
    "active": gettext_noop("Quest active: %(name)s"),
    "done": gettext_noop("Quest done: %(name)s"),
    "failed": gettext_noop("Quest failed: %(name)s"),
    "removed": gettext_noop("Quest removed: %(name)s"),
}


class Outcome(StateModel):
    """The result of a change. An accepted change of an item holds the exact difference."""

    change: Change
    text: str
    rejected: bool = False


class Rejected(Exception):
    """The change breaks a rule. The message is for the player."""


def apply_changes(
    state: State, changes: Sequence[Change], definition: Definition, *, manual: bool = False
) -> tuple[State, list[Outcome]]:
    """Return the state after the changes that the rules allow, and what came of each.

    A change that leaves everything as it was has no outcome. Only a `manual` one can add a stat.
    """
    outcomes = []
    for change in changes:
        changed = state.copy()
        try:
            outcome = _apply(changed, change, definition, manual)
            _require_room(state, changed, change)
        except Rejected as rejection:
            outcomes.append(Outcome(change=change, text=str(rejection), rejected=True))
            continue
        if changed != state:
            state = changed
            outcomes.append(outcome)
    return state, outcomes


def apply_proposal(
    state: State, changes: Sequence[Change], definition: Definition
) -> tuple[State, list[Outcome]]:
    """Apply a reply's changes, but give no item in a trade that the player can't pay for."""
    after, outcomes = apply_changes(state, changes, definition)
    if not any(each.rejected and _is_payment(each.change, state, definition) for each in outcomes):
        return after, outcomes
    goods = [each for each in changes if each.section == "inventory" and int(each.value or 0) > 0]
    after, outcomes = apply_changes(state, [c for c in changes if c not in goods], definition)
    unpaid = [
        Outcome(
            change=c, text=gettext_noop("Can't pay for %(name)s") % {"name": c.name}, rejected=True
        )
        for c in goods
    ]
    return after, outcomes + unpaid


def subtract_counted_changes(
    proposed: Sequence[Change], counted: Sequence[Outcome]
) -> list[Change]:
    """Return a reply's changes, less what was already `counted` from the action it answers.

    Where both move an item the same way, the reply's number and name win.
    """
    amounts = {
        outcome.change.name: int(outcome.change.value or 0)
        for outcome in counted
        if outcome.change.section == "inventory" and not outcome.rejected
    }
    changes = []
    for change in proposed:
        name = change.section == "inventory" and find_name(change.name, amounts, loosely=True)
        if not name or not isinstance(change.value, int) or change.value * amounts[name] < 0:
            changes.append(change)
        elif change.value > 0 and not find_name(change.name, [name]):
            changes += [_move_item(name, -amounts.pop(name)), change]
        else:
            changes.append(_move_item(name, change.value - amounts.pop(name)))
    return changes


def show_value(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)


def _is_payment(change: Change, state: State, definition: Definition) -> bool:
    """A stat with no maximum is taken for money. One with a maximum, such as health, is not."""
    if not isinstance(change.value, int) or change.value >= 0:
        return False
    if change.section == "stats" and (name := find_spelling(change.name, state.sheet.stats)):
        return definition.stats.get(name, Stat()).max is None
    return change.section == "inventory"


def _apply(state: State, change: Change, definition: Definition, manual: bool) -> Outcome:
    sheet, text = state.sheet, str(change.value or "")
    match change.section:
        case "inventory":
            return _change_item(sheet.inventory, change, manual)
        case "stats":
            return _change_score(sheet.stats, change, definition.stats, Stat(), manual)
        case "skills":
            return _change_score(sheet.skills, change, definition.skills, Skill(), manual)
        case "quests":
            return _change_quest(state.shared.quests, change, manual)
        case "fields":
            return _change_field(state, change, definition)
        case "location":
            if manual or not find_name(text, [state.shared.location]):
                state.shared.location = text
        case "name":
            sheet.name = text
        case "class":
            sheet.class_ = text
    return Outcome(change=change, text=_TEXT_CHANGES[change.section] % {"value": show_value(text)})


def _change_item(inventory: dict[str, int], change: Change, manual: bool) -> Outcome:
    amount = int(change.value or 0)
    alike = (find_name(change.name, [each], loosely=True) for each in inventory)
    if change.unless_held and any(alike):
        amount = 0
    if manual:
        name = find_spelling(change.name, inventory) or change.name
    else:
        name = find_name(change.name, inventory, loosely=amount <= 0) or change.name
    held = inventory.get(name, 0)
    count = held + amount if change.relative else amount
    if count < 0:
        raise Rejected(f"Can't lose {held - count} {name}: you have {held or 'none'}")
    if count > NUMBER_LIMIT:
        raise Rejected(f"{name} can't go above {NUMBER_LIMIT}")
    _put(inventory, name, count or None)
    text = (_GAINED if count > held else _LOST) % {"number": abs(count - held), "name": name}
    return Outcome(change=_move_item(name, count - held), text=text)


def _change_score(
    scores: dict[str, int],
    change: Change,
    defined: Mapping[str, Entry],
    usual: Entry,
    manual: bool,
) -> Outcome:
    name = find_spelling(change.name, scores) or change.name
    if name not in scores and (defined or not manual):
        raise Rejected(f"There is no {change.section.removesuffix('s')} called {name}")
    before = scores.get(name)
    score = None
    if change.value is not None:
        score = int(change.value) + (scores[name] if change.relative else 0)
        if fault := defined.get(name, usual).find_fault(score):
            raise Rejected(f"{name} {fault}")
    elif defined:
        raise Rejected(f"{name} belongs to this world, and can't be removed")
    _put(scores, name, score)
    return Outcome(change=change, text=f"{name}: {show_value(before)} → {show_value(score)}")


def _change_quest(quests: dict[str, Status], change: Change, manual: bool) -> Outcome:
    name = (find_spelling if manual else find_name)(change.name, quests) or change.name
    if change.value not in (*STATUSES, None):
        raise Rejected(f"The quest {name} must be one of {', '.join(STATUSES)}")
    _put(quests, name, change.value)
    return Outcome(
        change=change, text=_QUEST_CHANGES[str(change.value or "removed")] % {"name": name}
    )


def _change_field(state: State, change: Change, definition: Definition) -> Outcome:
    name = find_spelling(change.name, definition.fields)
    if name is None:
        raise Rejected(f"There is no field called {change.name}")
    field = definition.fields[name]
    value = field.value if change.value is None else change.value
    value = find_spelling(str(value), field.choices) or value
    if fault := field.find_fault(value):
        raise Rejected(f"{name} {fault}")
    fields = (state.shared if field.shared else state.sheet).fields
    before, fields[name] = fields[name], value
    return Outcome(change=change, text=f"{name}: {show_value(before)} → {show_value(value)}")


def _require_room(before: State, after: State, change: Change) -> None:
    """Reject a change that exceeds the size limits even with finished quests dropped."""
    if after.shared.measure() <= SHARED_TOKENS and after.sheet.measure() <= SHEET_TOKENS:
        return
    shared_limit = max(SHARED_TOKENS, before.shared.measure())
    quests = after.shared.quests
    finished = [name for name, status in before.shared.quests.items() if status != "active"]
    while finished and after.shared.measure() > shared_limit:
        if quests.get(oldest := finished.pop(0)) != "active":
            del quests[oldest]
    sheet_limit = max(SHEET_TOKENS, before.sheet.measure())
    if after.shared.measure() > shared_limit or after.sheet.measure() > sheet_limit:
        raise Rejected(f"The sheet has no room left for {change.name or change.value}")


def _move_item(name: str, amount: int) -> Change:
    return Change(section="inventory", name=name, value=amount, relative=True)


def _put(entries: dict[str, Any], name: str, value: Value | None) -> None:
    if value is None:
        entries.pop(name, None)
    else:
        entries[name] = value
