"""Treat as one event the turns that a game reported to several characters, one at a time."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from memory.models import Memory
from personas.models import Character, Rumor
from turns import provenance
from turns.models import Turn


def find_aware(adventure_id: UUID, first_hand: Memory) -> set[int]:
    """Return the minds that witnessed or heard of this event by way of another of its turns."""
    if first_hand.mode != Turn.Mode.OBSERVED or not (turn := first_hand.turn) or not turn.ref:
        return set()
    others = _get_reports(adventure_id, [turn]).filter(text=turn.text).exclude(pk=turn.pk)
    witnessed = Memory.objects.filter(turn__in=others, turn__active=True).values_list("mind")
    heard = Rumor.objects.filter(first_hand__turn__in=others, memory__provenance__withdrawn=False)
    return set(heard.values_list("character__mind", flat=True).union(witnessed))


def replace_hearsay(turns: Sequence[Turn], witnesses: Sequence[Character]) -> None:
    """Have the witnesses of new turns forget the rumors of them that were quicker than the game."""
    if not (events := {(turn.ref, turn.text) for turn in turns if turn.ref}):
        return
    earlier = _get_reports(witnesses[0].adventure_id, turns)
    heard = Rumor.objects.filter(first_hand__turn__in=earlier, character__in=witnesses, hops__gt=0)
    rows = heard.values_list(
        "memory__provenance", "first_hand__turn__ref", "first_hand__turn__text"
    )
    if outdone := [pk for pk, ref, text in rows if (ref, text) in events]:
        provenance.set_forgotten(outdone, True)


def _get_reports(adventure_id: UUID, turns: Sequence[Turn]) -> QuerySet[Turn]:
    """A ref need only be unique for one character, so the caller compares the words as well."""
    return Turn.objects.filter(
        character__in=Character.objects.filter(adventure=adventure_id),
        player=turns[0].player_id,
        audience=turns[0].audience,
        # The comparison with "" lets the database use the partial index.
        ref__gt="",
        ref__in={turn.ref for turn in turns},
    )
