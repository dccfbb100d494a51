"""Embed new and changed memories with their claims, and all of them when the embedder changes."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from hashlib import blake2b
from operator import or_
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from inference.embedding.embedder import Embedder
from memory import upkeep
from memory.models import Bookmark, Embedding, Memory, Thread
from memory.recall.claim_passages import get_claims, read_passages
from memory.recall.embedders import (
    JUDGED_MEMORIES,
    NO_EMBEDDER,
    Embedders,
    Keys,
    choose_key,
    make_keys,
)
from memory.recall.terms import compute_checksum, split_passages

SLICE_SECONDS = 0.5
THREADS_PER_SLICE = 100
# Few enough to be written in one short transaction. One long memory may exceed it.
BATCH_PASSAGES = 16
# The new memories of all threads are done in one go if there are no more passages than this.
TURN_PASSAGES = 48
DIGEST_BYTES = 8


class Wording(NamedTuple):
    id: int
    version: int
    text: str
    thread_id: int = 0


class _Passage(NamedTuple):
    """A vector that a memory should have."""

    memory: Wording
    number: int
    text: str
    checksum: int
    note_id: int | None
    embedder: Embedder

    @property
    def digest(self) -> int:
        return _digest(self.embedder.key, self.text)

    @property
    def identity(self) -> tuple:
        return self.number, self.digest, self.checksum, self.note_id


def queue_lagging(key: str, second_key: str = NO_EMBEDDER) -> None:
    """Queue an index job for each adventure with memories that these embedders haven't seen."""
    lagging = _get_lagging_threads(make_keys(key, second_key))
    for adventure_id in set(lagging.values_list("mind__adventure", flat=True)):
        upkeep.index_soon(adventure_id, wake=False)


def _get_lagging_threads(keys: Keys) -> QuerySet[Thread]:
    done = Bookmark.objects.filter(
        thread=OuterRef("pk"), embedder__in=keys, version=OuterRef("version"), last_id=None
    )
    return Thread.objects.filter(~Exists(done))


def index_some(
    adventure_id: UUID, embedder: Embedder | None, second: Embedder | None = None
) -> bool:
    """Embed for a short while, and say whether more is left. With no embedder, delete vectors.

    `second` is for text that isn't English.
    """
    deadline = time.monotonic() + SLICE_SECONDS
    embedders = Embedders(embedder, second)
    lagging = _get_lagging_threads(embedders.keys).filter(mind__adventure=adventure_id)
    threads = list(lagging.select_related("bookmark")[:THREADS_PER_SLICE])
    bookmarks = [_get_bookmark(thread, embedders.keys) for thread in threads]
    if bookmarks and not _index_together(bookmarks, embedders):
        for bookmark in bookmarks:
            _follow_language(bookmark, embedders)
            while _index_batch(bookmark, embedders):
                if time.monotonic() > deadline:
                    return True
            if time.monotonic() > deadline:
                return True
    return len(threads) == THREADS_PER_SLICE


def _get_bookmark(thread: Thread, keys: Keys) -> Bookmark:
    bookmark = getattr(thread, "bookmark", None)
    if bookmark is None or bookmark.embedder not in keys:
        return Bookmark(thread=thread, embedder=keys.english, last_id=0)
    return bookmark


def _follow_language(bookmark: Bookmark, embedders: Embedders) -> bool:
    """Send the bookmark back to the start if its thread has changed language, and say so."""
    if embedders.second is None:
        return False
    latest = Memory.objects.filter(thread=bookmark.pk, valid=True).order_by("-position")
    texts = latest.values_list("text", flat=True)[:JUDGED_MEMORIES]
    if (key := choose_key(embedders.keys, bookmark.embedder, texts)) == bookmark.embedder:
        return False
    bookmark.embedder, bookmark.version, bookmark.last_id = key, 0, 0
    return True


def _index_together(bookmarks: list[Bookmark], embedders: Embedders) -> bool:
    """Catch all these threads up in one transaction, or return False if that is too much."""
    undone = Memory.objects.filter(reduce(or_, map(_is_undone, bookmarks)))
    batch, has_more = _read_batch(undone, TURN_PASSAGES)
    if has_more:
        return False
    for bookmark in bookmarks if embedders.second else ():
        new = (wording.text for wording in batch if wording.thread_id == bookmark.pk)
        # Only new text in another language is a reason to read the thread's latest memories.
        differs = choose_key(embedders.keys, bookmark.embedder, new) != bookmark.embedder
        if differs and _follow_language(bookmark, embedders):
            return False
    for bookmark in bookmarks:
        bookmark.version, bookmark.last_id = bookmark.thread.version, None
    _store(batch, bookmarks, embedders)
    return True


def _index_batch(bookmark: Bookmark, embedders: Embedders) -> bool:
    """Index the memories that come next, move the bookmark, and say whether more follow."""
    undone = Memory.objects.filter(_is_undone(bookmark)).order_by("version", "pk")
    batch, has_more = _read_batch(undone, BATCH_PASSAGES)
    bookmark.version = batch[-1].version if has_more else bookmark.thread.version
    bookmark.last_id = batch[-1].id if has_more else None
    _store(batch, [bookmark], embedders)
    return has_more


def _is_undone(bookmark: Bookmark) -> Q:
    thread, version, last_id = bookmark.thread, bookmark.version, bookmark.last_id
    if last_id is None:
        return Q(thread=thread.pk, version__range=(version + 1, thread.version))
    later = Q(version__gt=version) | Q(pk__gt=last_id)
    return Q(later, thread=thread.pk, version__range=(version, thread.version))


def _read_batch(memories: QuerySet[Memory], most_passages: int) -> tuple[list[Wording], bool]:
    batch: list[Wording] = []
    passages = 0
    for wording in map(Wording._make, memories.values_list(*Wording._fields)[: most_passages + 1]):
        passages += len(split_passages(wording.text)) or 1
        if batch and passages > most_passages:
            return batch, True
        batch.append(wording)
    return batch, False


def _store(batch: list[Wording], bookmarks: list[Bookmark], embedders: Embedders) -> None:
    """Replace the vectors that are out of date, and save the bookmarks."""
    wanted = _list_passages(batch, {each.pk: each.embedder for each in bookmarks}, embedders)
    stored = Embedding.objects.filter(memory__in=[each.id for each in batch])
    # By memory and identity, the ids of the stored rows. What is left of them is outdated.
    outdated: dict[int, dict[tuple, int]] = defaultdict(dict)
    for pk, memory_id, *identity in stored.values_list(
        "pk", "memory", "passage", "digest", "checksum", "note"
    ):
        outdated[memory_id][tuple(identity)] = pk
    missing = [each for each in wanted if not outdated[each.memory.id].pop(each.identity, None)]
    embeddings = _embed(missing)
    versions = {each.id: each.version for each in batch}
    stale_ids = {each.memory.id for each in missing}
    with transaction.atomic():
        rows = list(Memory.objects.filter(pk__in=stale_ids).values_list("pk", "version", "thread"))
        if outdated_ids := [pk for own in outdated.values() for pk in own.values()]:
            Embedding.objects.filter(pk__in=outdated_ids).delete()
        # One that changed meanwhile has a newer version, and so comes round again.
        unchanged = {pk for pk, version, _ in rows if version == versions[pk]}
        fresh = (row for row in embeddings if row.memory_id in unchanged)
        # A job that ran twice may have stored the same rows meanwhile.
        Embedding.objects.bulk_create(fresh, ignore_conflicts=True)
        # A thread may have been deleted meanwhile.
        thread_ids = {thread_id for *_, thread_id in rows}
        if unseen := {bookmark.pk for bookmark in bookmarks} - thread_ids:
            thread_ids.update(Thread.objects.filter(pk__in=unseen).values_list("pk", flat=True))
        Bookmark.objects.bulk_create(
            [bookmark for bookmark in bookmarks if bookmark.pk in thread_ids],
            update_conflicts=True,
            unique_fields=["thread"],
            update_fields=["embedder", "version", "last_id"],
        )


def _list_passages(
    batch: list[Wording], thread_keys: dict[int, str], embedders: Embedders
) -> list[_Passage]:
    """Return the passages of each memory's own text, and after them those of its claims."""
    if embedders.first is None:
        return []
    claims = read_passages(get_claims().filter(memory__in=[each.id for each in batch]))
    passages = []
    for memory in batch:
        own_checksum = compute_checksum(memory.text)
        texts: list[tuple[str, int, int | None]] = [
            *((text, own_checksum, None) for text in split_passages(memory.text)),
            *((each.text, each.checksum, each.note_id) for each in claims.get(memory.id, ())),
        ]
        for number, (text, checksum, note_id) in enumerate(texts):
            if embedder := embedders.choose(text, thread_keys[memory.thread_id]):
                passages.append(_Passage(memory, number, text, checksum, note_id, embedder))
    return passages


def _embed(passages: Sequence[_Passage]) -> list[Embedding]:
    if not passages:
        return []
    alike = Embedding.objects.filter(digest__in={each.digest for each in passages})
    firsts = alike.values("digest").annotate(first=Min("pk")).values("first")
    known = dict(Embedding.objects.filter(pk__in=firsts).values_list("digest", "vector"))
    return [
        Embedding(
            memory_id=each.memory.id,
            thread_id=each.memory.thread_id,
            note_id=each.note_id,
            passage=each.number,
            embedder=each.embedder.key,
            checksum=each.checksum,
            digest=each.digest,
            vector=known[each.digest] if each.digest in known else each.embedder.embed(each.text),
        )
        for each in passages
    ]


def _digest(key: str, text: str) -> int:
    digest = blake2b(f"{key} {text}".encode(), digest_size=DIGEST_BYTES).digest()
    return int.from_bytes(digest, signed=True)
