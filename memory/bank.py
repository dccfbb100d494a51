"""Store and reword the memories of each mind. Every function needs a transaction."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import cache
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Exists, F, OuterRef, Prefetch, Q, QuerySet, Subquery

from memory import upkeep
from memory.gists import make_gist, rate_importance
from memory.models import Memory, Mind, Note, Thread
from memory.signals import memories_formed
from memory.summaries.blocks import count_settled
from memory.witnessing import find_witnessed
from turns import jobs, log, provenance
from turns.database import in_batches
from turns.models import Conversation, Provenance, Turn
from turns.provenance import Citation

# Read along with a new memory's thread, which costs no query and is never stale.
_WATCH_LIST = F("mind__adventure__world__watch_list")
# The ORM can't return rows from an UPDATE. `length` is as in `recent_history.count_positions`.
_ADVANCE_THREADS = """
    UPDATE memory_thread SET version = version + 1
    WHERE mind_id IN ({minds}) AND audience = %s AND conversation_id {conversation}
    RETURNING *, (
        SELECT m.position + 1 FROM memory_memory m LEFT JOIN turns_turn t ON t.id = m.turn_id
        WHERE m.thread_id = memory_thread.id AND (t.id IS NULL OR t.active)
        ORDER BY m.position DESC LIMIT 1
    ) AS length, (
        SELECT w.watch_list FROM memory_mind m
        JOIN adventures_adventure a ON a.id = m.adventure_id
        JOIN adventures_world w ON w.id = a.world_id
        WHERE m.id = memory_thread.mind_id
    ) AS watch_list, EXISTS (
        SELECT 1 FROM memory_command c WHERE c.awaits_next AND c.memory_id IN (
            SELECT m.id FROM memory_memory m WHERE m.thread_id = memory_thread.id AND m.valid
            ORDER BY m.position DESC LIMIT 20
        )
    ) AS may_await
"""


def record_turns(
    conversation: Conversation,
    turns: Sequence[Turn],
    witnesses: Sequence[Mind],
    *,
    place: str = "",
    solo: bool = False,
) -> list[Memory]:
    """Store turns of one audience, and give each witness its own memory of each.

    In a `solo` story the narrator knows the player as "you".
    """
    threads = lock_threads(witnesses, conversation, turns[0].audience)
    log.append(conversation, turns)
    worded = cache(build_text_fields)
    memories = [
        Memory(
            mind=mind,
            thread=thread,
            turn=turn,
            provenance=Provenance(adventure_id=conversation.adventure_id, turn=turn),
            position=position,
            version=thread.version,
            mode=turn.mode,
            speaker="" if solo and mind.is_narrator and turn.is_action else turn.speaker,
            addressee=turn.addressee,
            player_id=turn.author_id,
            at=turn.at,
            place=place,
            unread=True,
            **worded(find_witnessed(turn, is_narrator=mind.is_narrator, mind_id=mind.pk)),
        )
        for mind, (thread, next_position) in zip(witnesses, threads, strict=True)
        for position, turn in enumerate(turns, next_position)
    ]
    # Upkeep that started now would compete with the reply for the processor.
    wake = not turns[-1].is_action or turns[-1].mode == Turn.Mode.OBSERVED
    _store(conversation.adventure_id, memories, wake=wake)
    return memories


def record_alternatives(memory: Memory, others: Sequence[Turn]) -> None:
    """Give a mind memories of a turn's alternatives. Each counts once its turn is active."""
    adventure_id = memory.provenance.adventure_id
    memories = [copy(memory) for _ in others]
    for each, turn in zip(memories, others, strict=True):
        each.pk, each.turn, each.valid = None, turn, False
        each.provenance = Provenance(adventure_id=adventure_id, turn=turn, withdrawn=True)
        heard = find_witnessed(turn, is_narrator=memory.mind.is_narrator, mind_id=memory.mind_id)
        vars(each).update(build_text_fields(heard), unread=True)
    Provenance.objects.bulk_create(each.provenance for each in memories)
    Memory.objects.bulk_create(memories)


def record_past_turns(
    conversation: Conversation, originals: Sequence[Memory], mind: Mind
) -> list[Memory]:
    """Give a character's mind its own memory of each turn that another remembers in public."""
    [(thread, next_position)] = lock_threads([mind], conversation, conversation.audience)
    vars(thread).pop("watch_list")  # The turns were screened when they were stored.
    memories = [
        Memory(
            mind=mind,
            thread=thread,
            turn=turn,
            provenance=Provenance(
                adventure_id=conversation.adventure_id, turn=turn, revision=turn.revision
            ),
            position=position,
            version=thread.version,
            mode=turn.mode,
            speaker=turn.speaker,
            addressee=turn.addressee,
            player_id=original.player_id,
            at=turn.at,
            place=original.place,
            unread=original.unread,
            **build_text_fields(find_witnessed(turn, is_narrator=False)),
        )
        for position, original in enumerate(originals, next_position)
        if (turn := original.turn)
    ]
    _store(conversation.adventure_id, memories, wake=True)
    return memories


def record_glimpses(conversation: Conversation, whisper: Turn, onlookers: Sequence[Mind]) -> None:
    """Let those who didn't hear a whisper know that there was one."""
    words = build_text_fields(f"{whisper.speaker} whispers something to {whisper.addressee}.")
    memories = [
        Memory(
            mind=mind,
            thread=thread,
            turn=whisper,
            provenance=Provenance(adventure_id=conversation.adventure_id, turn=whisper),
            position=position,
            version=thread.version,
            origin=Memory.Origin.GLIMPSED,
            at=whisper.at,
            **words,
        )
        for mind, (thread, position) in zip(
            onlookers, lock_threads(onlookers, conversation, conversation.audience), strict=True
        )
    ]
    _store(conversation.adventure_id, memories, wake=False)


def add_memory(
    mind: Mind, audience: str, text: str, *, citing: Collection[Citation] = (), **details: Any
) -> Memory | None:
    """Give a mind something that it didn't witness. Return None if a source no longer counts."""
    if (derived := provenance.derive(mind.adventure_id, citing)) is None:
        return None
    [(thread, position)] = lock_threads([mind], None, audience)
    memory = Memory.objects.create(
        mind=mind,
        thread=thread,
        provenance=derived,
        position=position,
        version=thread.version,
        **build_text_fields(text) | details,
    )
    _follow_up(mind.adventure_id, [memory], wake=True)
    return memory


def plant_retellings(
    audience: str,
    retellings: Sequence[tuple[Memory, Memory]],
    claims: Mapping[int, Collection[Citation]] | None = None,
) -> bool:
    """Store new memories, each in another mind and paired with the memory that it retells.

    That may be an earlier one of them. `claims` has, by its id, the claims that it is told in.
    Store none and return False if a source no longer counts.
    """
    told_in = [
        (new.provenance, claim)
        for new, source in retellings
        for claim in (claims or {}).get(source.pk, ())
    ]
    stored = {_cite(source) for _, source in retellings if source.pk} | {c for _, c in told_in}
    if provenance.lock_sources(stored) != stored:
        return False
    memories = [memory for memory, _ in retellings]
    threads = lock_threads([memory.mind for memory in memories], None, audience)
    for memory, (thread, position) in zip(memories, threads, strict=True):
        memory.thread, memory.position, memory.version = thread, position, thread.version
    Provenance.objects.bulk_create(memory.provenance for memory in memories)
    provenance.cite([*((new.provenance, _cite(source)) for new, source in retellings), *told_in])
    Memory.objects.bulk_create(memories)
    for memory in memories:
        _follow_up(memory.mind.adventure_id, [memory], wake=True)
    return True


def _cite(memory: Memory) -> Citation:
    return Citation(memory.provenance.pk, memory.provenance.revision)


def _store(adventure_id: UUID, memories: list[Memory], *, wake: bool) -> None:
    Provenance.objects.bulk_create(memory.provenance for memory in memories)
    Memory.objects.bulk_create(memories)
    _follow_up(adventure_id, memories, wake=wake)


@jobs.together()
def _follow_up(adventure_id: UUID, memories: list[Memory], *, wake: bool) -> None:
    watch_list = memories and getattr(memories[0].thread, "watch_list", None)
    memories_formed.send(
        Memory, adventure_id=adventure_id, memories=memories, wake=wake, watch_list=watch_list or ""
    )
    settling = {
        memory.thread_id
        for memory in memories
        if memory.turn_id and count_settled(memory.position + 1) > count_settled(memory.position)
    }
    for thread_id in sorted(settling):
        upkeep.summarize_soon(adventure_id, thread_id, wake=wake)
    upkeep.index_soon(adventure_id, wake=wake)


def build_text_fields(text: str) -> dict[str, Any]:
    """Return the fields of a memory that are computed from its text."""
    return {"text": text, "gist": make_gist(text), "importance": rate_importance(text)}


def lock_threads(
    minds: Sequence[Mind], conversation: Conversation | None, audience: str
) -> list[tuple[Thread, int]]:
    """Return each mind's thread, at a new version, with the position of its next memory."""
    mind_ids = [mind.pk for mind in minds]
    if conversation is None and connection.features.has_select_for_update:
        # No conversation's lock guards these. A statement that waited would read old positions.
        threads = Thread.objects.filter(mind__in=mind_ids, conversation=None, audience=audience)
        list(threads.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    found = _advance_threads(mind_ids, conversation, audience)
    if new := [mind for mind in minds if mind.pk not in found]:
        Thread.objects.bulk_create(
            [Thread(mind=mind, conversation=conversation, audience=audience) for mind in new],
            ignore_conflicts=True,
        )
        found |= _advance_threads([mind.pk for mind in new], conversation, audience)
    return [found[mind_id] for mind_id in mind_ids]


def _advance_threads(
    mind_ids: list[int], conversation: Conversation | None, audience: str
) -> dict[int, tuple[Thread, int]]:
    if not mind_ids:
        return {}
    sql = _ADVANCE_THREADS.format(
        minds=", ".join(["%s"] * len(mind_ids)), conversation="= %s" if conversation else "IS NULL"
    )
    values = [*mind_ids, audience, *([conversation.pk] if conversation else [])]
    return {each.mind_id: (each, each.length or 0) for each in Thread.objects.raw(sql, values)}


def reword_turn(conversation: Conversation, turn: Turn, text: str) -> None:
    """Edit a turn, or with no text erase it, in the log and in every mind that holds it."""
    log.rewrite(conversation, turn, text)
    heard = Memory.objects.filter(turn=turn).exclude(origin=Memory.Origin.GLIMPSED)
    versions = defaultdict(list)
    for pk, mind_id, is_narrator in heard.values_list("pk", "mind", "mind__is_narrator"):
        versions[find_witnessed(turn, is_narrator=is_narrator, mind_id=mind_id)].append(pk)
    for words, memory_ids in versions.items():
        reword_memories(conversation.adventure_id, Memory.objects.filter(pk__in=memory_ids), words)


def reword_memories(adventure_id: UUID, memories: QuerySet[Memory], text: str) -> None:
    """Give memories new words. Whatever was derived from the old ones is withdrawn."""
    provenance.revise(list(memories.values_list("provenance", flat=True)))
    is_witnessed = Q(origin=Memory.Origin.WITNESSED, turn__isnull=False)
    change_memories(memories, unread=is_witnessed, **build_text_fields(text))
    threads = Prefetch("thread", Thread.objects.annotate(watch_list=_WATCH_LIST))
    reworded = memories.select_related("mind", "turn", "provenance").prefetch_related(threads)
    _follow_up(adventure_id, list(reworded), wake=True)


def change_memories(memories: QuerySet[Memory], **changes: object) -> None:
    """Update memories in a way that caches of their threads will notice."""
    Thread.objects.filter(pk__in=memories.values("thread")).update(version=F("version") + 1)
    version = Subquery(Thread.objects.filter(pk=OuterRef("thread")).values("version"))
    memories.update(version=version, **changes)


def sync_validity(provenance_ids: Collection[int]) -> None:
    counts = Provenance.objects.filter(pk=OuterRef("provenance"), withdrawn=False, forgotten=False)
    for batch in in_batches(provenance_ids):
        own = Memory.objects.filter(provenance__in=batch).values("pk")
        # Recall reads a memory's claims again when the memory changes.
        claimed = Note.objects.filter(provenance__in=batch).exclude(kind="").values("memory")
        change_memories(Memory.objects.filter(pk__in=own.union(claimed)), valid=Exists(counts))


def follow_claims(memory_ids: Collection[int]) -> None:
    """Have recall read the claims of these memories again."""
    for batch in in_batches(memory_ids):
        change_memories(Memory.objects.filter(pk__in=batch))


def drop_caches(adventure_id: UUID) -> None:
    """Make every process drop its caches of these minds at its next recall."""
    Mind.objects.filter(adventure=adventure_id).update(upheavals=F("upheavals") + 1)
