"""Decide which of a reply's changes its edited words still support."""

from collections.abc import Sequence

from adventures.state.values import Change
from memory.recall.terms import find_terms

# An edit that keeps less than this share of the words has replaced the reply.
KEPT_SHARE = 0.5


def review_changes(changes: Sequence[Change], old_text: str, new_text: str) -> list[Change]:
    """Mark a change as taken back if the edit removed its name, and unmark it if that is back.

    A change that neither text names, such as a loss of health, stands until the reply is replaced.
    """
    old, new = set(find_terms(old_text)), set(find_terms(new_text))
    either = old | new
    is_replaced = len(old & new) < len(old) * KEPT_SHARE

    def is_taken_back(change: Change) -> bool:
        # The last word of a name says what the thing is, as in "brass key".
        named = [term for term in find_terms(change.subject) if term in either][-1:]
        if not named:
            return change.taken_back or is_replaced
        return named[0] not in new or (change.taken_back and named[0] in old)

    return [change.model_copy(update={"taken_back": is_taken_back(change)}) for change in changes]
