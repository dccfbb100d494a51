"""What a step did, in words for the player."""

from typing import Literal, NamedTuple

from adventures.models import Step
from adventures.state.dice import Roll


class Note(NamedTuple):
    kind: Literal["roll", "change", "rejected", "manual"]
    text: str


def list_notes(step: Step) -> list[Note]:
    notes = [Note("roll", str(Roll.model_validate(step.roll)))] if step.roll else []
    for outcome in step.outcomes:
        if outcome["rejected"]:
            notes.append(Note("rejected", outcome["text"]))
        else:
            by_hand = step.manual and step.player_id is not None
            notes.append(Note("manual" if by_hand else "change", outcome["text"]))
    return notes
