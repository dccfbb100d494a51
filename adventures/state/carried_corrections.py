"""Keep the corrections that players made to the sheet when a reply is swapped for another."""

from collections.abc import Sequence

from django.db.models import F

from adventures.models import Step
from turns.models import Turn


def carry_corrections(answer: Sequence[Turn], first: Turn) -> bool:
    """Follow an answer that left the path or came back to it, and say whether a step changed.

    While the answer is away, the turn before it holds a copy of each correction, so that the next
    reply is written and judged from the corrected sheet. Call this before the answer's steps
    learn whether they are active.
    """
    if first.parent_id is None:
        return False
    corrections = Step.objects.filter(manual=True, player__isnull=False, firing=None)
    corrections = corrections.order_by(*Step.ORDER)
    moved = list(corrections.filter(turn__in=answer).exclude(active=F("turn__active")))
    for step in moved:
        if step.active:
            step.pk, step.turn_id, step.depth = None, first.parent_id, first.depth - 1
            step.save(force_insert=True)
        else:
            held = corrections.filter(turn=first.parent_id, player=step.player_id).reverse()
            if copy := next((each for each in held if each.changes == step.changes), None):
                copy.delete()
    return bool(moved)
