"""Read a conversation's unread turns a stretch at a time, once for all of its witnesses."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from django.db import transaction

from inference.choice import get_upkeep_model
from memory import upkeep
from memory.claims.by_classifier import find_settled, read_with_classifier
from memory.claims.by_model import read_with_model
from memory.claims.claim import Claim
from memory.claims.deeds import credit_claims, guess_deeds, list_claimed, weigh_claim
from memory.claims.matters import name_characters, place_claims
from memory.claims.related import find_copies, list_related, list_shared_rumors, list_standing
from memory.claims.stretches import Stretch, list_stretches
from memory.models import ClaimKind, Memory, Thread
from memory.notebooks.sorting import draft_claims, file_drafts
from memory.notebooks.storage import Draft, NoteSource
from memory.signals import claims_filed, claims_kept, deeds_read, reading_put_off
from turns import jobs, provenance
from turns.clock import find_local_time


def read_ready(conversation_id: int) -> bool:
    """Read the next stretch that is worth a call, and say whether to run again.

    The classifier costs little, so with no model nothing waits.
    """
    stretches = list_stretches(conversation_id)
    has_model = bool(stretches) and get_upkeep_model() is not None
    for stretch in stretches:
        if stretch.is_ready or not has_model:
            _read(stretch, has_model=has_model)
            return has_model or stretch.is_ready or len(stretches) > 1
    for stretch in stretches:
        witness = stretch.witnesses[0]
        upkeep.read_after_lull(witness.mind__adventure, witness.thread_id)
        reading_put_off.send(Memory, stretch=stretch)
    return False


def read_rest(thread: Thread) -> bool:
    """Read the next stretch, however short, while the thread has any. Say whether to run again."""
    if not thread.conversation_id or not thread.memories.filter(unread=True, valid=True).exists():
        return False
    stretches = list_stretches(thread.conversation_id)
    own = (s for s in stretches if any(each.thread_id == thread.pk for each in s.witnesses))
    for stretch in [*own, *stretches][:1]:
        _read(stretch, has_model=get_upkeep_model() is not None)
    return bool(stretches)


def _read(stretch: Stretch, *, has_model: bool) -> None:
    adventure_id = stretch.witnesses[0].mind__adventure
    left = [turn for turn in stretch.turns if turn.text]
    claims: list[Claim] = []
    times = None
    if has_model and left:
        times = _find_times(adventure_id, left)
        claims, left = read_with_model(
            adventure_id, stretch, list_related(stretch) + list_shared_rumors(stretch), times
        )
    guessed = _settle_promises(stretch, [c for turn in left for c in read_with_classifier(turn)])
    names = name_characters(adventure_id)
    deeds = guess_deeds(stretch, left, names)
    claims = [*map(weigh_claim, claims), *credit_claims(guessed, deeds)]
    claims = place_claims(claims, names.values())
    deeds += list_claimed(claims)
    if times is None:
        times = _find_times(adventure_id, [claim.source for claim in claims])
    borrowed = find_copies(stretch, [note for claim in claims for note in claim.borrowed_claims])
    drafts = draft_claims(claims, stretch.copies, borrowed, times)

    with transaction.atomic(), jobs.together():
        if not (read_ids := _mark_read(stretch, drafts)):
            transaction.set_rollback(True)
            return
        if has_model and (kept := list_standing(read_ids)):
            claims_kept.send(Memory, adventure_id=adventure_id, notes=kept)
        notes = file_drafts(adventure_id, [d for d in drafts if d.sources[-1].id in read_ids])
        read = [each for copies in stretch.copies for each in copies if each.id in read_ids]
        deeds_read.send(
            Memory, adventure_id=adventure_id, memories=read, deeds=deeds, by_model=has_model
        )
        if notes:
            claims_filed.send(Memory, adventure_id=adventure_id, notes=notes)
        characters = {each.thread_id for each in stretch.witnesses if not each.mind__is_narrator}
        upkeep.follow_reading(adventure_id, characters, notes)
        for witness in stretch.witnesses if has_model else ():
            upkeep.summarize_soon(adventure_id, witness.thread_id)


def _settle_promises(stretch: Stretch, claims: list[Claim]) -> list[Claim]:
    if not any(claim.kind == ClaimKind.EVENT for claim in claims):
        return claims
    promises = list_related(stretch, [ClaimKind.PROMISE])
    return [
        replace(claim, replaces=find_settled(claim, promises))
        if claim.kind == ClaimKind.EVENT
        else claim
        for claim in claims
    ]


def _find_times(adventure_id: UUID, turns: Sequence[NoteSource]) -> dict[int, datetime]:
    """Return by its memory when each turn was for its player. On story time there are none."""
    latest = {turn.turn__player: turn.at for turn in turns}
    local = {player: find_local_time(at, adventure_id, player) for player, at in latest.items()}
    return {
        turn.id: turn.at.astimezone(time.tzinfo)
        for turn in turns
        if (time := local[turn.turn__player])
    }


def _mark_read(stretch: Stretch, drafts: Sequence[Draft]) -> set[int]:
    """Return the ids of the memories that count as read now, or none if another job was first.

    One stays unread if it, or anything that its claims cite, has changed meanwhile.
    """
    memories = [memory for copies in stretch.copies for memory in copies]
    cited = {memory.citation for memory in memories}.union(*(each.citations for each in drafts))
    current = provenance.lock_sources(cited)
    read_ids = {memory.id for memory in memories if memory.citation in current}
    read_ids -= {draft.sources[-1].id for draft in drafts if not draft.citations <= current}
    marked = Memory.objects.filter(pk__in=read_ids, unread=True).update(unread=False)
    return read_ids if marked == len(read_ids) else set()
