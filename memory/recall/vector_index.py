"""Embed new and changed memories, and all of them when the embedder changes."""

import time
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
from memory.recall.terms import compute_checksum, split_passages

NO_EMBEDDER = ""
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


def queue_lagging(key: str) -> None:
    """Queue an index job for each adventure with memories that this embedder hasn't embedded."""
    lagging = _get_lagging_threads(key).values_list("mind__adventure", flat=True)
    for adventure_id in set(lagging):
        upkeep.index_soon(adventure_id, wake=False)


def _get_lagging_threads(key: str) -> QuerySet[Thread]:
    done = Bookmark.objects.filter(
        thread=OuterRef("pk"), embedder=key, version=OuterRef("version"), last_id=None
    )
    return Thread.objects.filter(~Exists(done))


def index_some(adventure_id: UUID, embedder: Embedder | None) -> bool:
    """Embed for a short while, and say whether more is left. With no embedder, delete vectors."""
    deadline = time.monotonic() + SLICE_SECONDS
    key = embedder.key if embedder else NO_EMBEDDER
    lagging = _get_lagging_threads(key).filter(mind__adventure=adventure_id)
    threads = list(lagging.select_related("bookmark")[:THREADS_PER_SLICE])
    bookmarks = [_get_bookmark(thread, key) for thread in threads]
    if bookmarks and not _index_together(bookmarks, embedder):
        for bookmark in bookmarks:
            while _index_batch(bookmark, embedder):
                if time.monotonic() > deadline:
                    return True
            if time.monotonic() > deadline:
                return True
    return len(threads) == THREADS_PER_SLICE


def _get_bookmark(thread: Thread, key: str) -> Bookmark:
    bookmark = getattr(thread, "bookmark", None)
    if bookmark is None or bookmark.embedder != key:
        return Bookmark(thread=thread, embedder=key, last_id=0)
    return bookmark


def _index_together(bookmarks: list[Bookmark], embedder: Embedder | None) -> bool:
    """Catch all these threads up in one transaction, or return False if that is too much."""
    undone = Memory.objects.filter(reduce(or_, map(_is_undone, bookmarks)))
    batch, has_more = _read_batch(undone, TURN_PASSAGES)
    if not has_more:
        for bookmark in bookmarks:
            bookmark.version, bookmark.last_id = bookmark.thread.version, None
        _store(batch, bookmarks, embedder)
    return not has_more


def _index_batch(bookmark: Bookmark, embedder: Embedder | None) -> bool:
    """Index the memories that come next, move the bookmark, and say whether more follow."""
    undone = Memory.objects.filter(_is_undone(bookmark)).order_by("version", "pk")
    batch, has_more = _read_batch(undone, BATCH_PASSAGES)
    bookmark.version = batch[-1].version if has_more else bookmark.thread.version
    bookmark.last_id = batch[-1].id if has_more else None
    _store(batch, [bookmark], embedder)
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


def _store(batch: list[Wording], bookmarks: list[Bookmark], embedder: Embedder | None) -> None:
    """Replace the vectors that are out of date, and save the bookmarks."""
    stored = Embedding.objects.filter(
        memory__in=[each.id for each in batch], passage=0, embedder=bookmarks[0].embedder
    )
    current = set(stored.values_list("memory", "checksum"))
    stale = [each for each in batch if (each.id, compute_checksum(each.text)) not in current]
    embeddings = _embed(stale, embedder) if embedder else []
    versions = {each.id: each.version for each in stale}
    memories = Memory.objects.filter(pk__in=versions)
    with transaction.atomic():
        rows = list(memories.values_list("pk", "version", "thread", "embeddings"))
        if outdated := [embedding_id for *_, embedding_id in rows if embedding_id]:
            Embedding.objects.filter(pk__in=outdated).delete()
        # One that changed meanwhile has a newer version, and so comes round again.
        unchanged = {pk for pk, version, *_ in rows if version == versions[pk]}
        Embedding.objects.bulk_create(row for row in embeddings if row.memory_id in unchanged)
        # A thread may have been deleted meanwhile.
        thread_ids = {thread_id for _, _, thread_id, _ in rows}
        if unseen := {bookmark.pk for bookmark in bookmarks} - thread_ids:
            thread_ids.update(Thread.objects.filter(pk__in=unseen).values_list("pk", flat=True))
        Bookmark.objects.bulk_create(
            [bookmark for bookmark in bookmarks if bookmark.pk in thread_ids],
            update_conflicts=True,
            unique_fields=["thread"],
            update_fields=["embedder", "version", "last_id"],
        )


def _embed(wordings: Sequence[Wording], embedder: Embedder) -> list[Embedding]:
    passages = [
        (wording, number, text, _digest(embedder.key, text))
        for wording in wordings
        for number, text in enumerate(split_passages(wording.text))
    ]
    alike = Embedding.objects.filter(digest__in={digest for *_, digest in passages})
    firsts = alike.values("digest").annotate(first=Min("pk")).values("first")
    known = dict(Embedding.objects.filter(pk__in=firsts).values_list("digest", "vector"))
    return [
        Embedding(
            memory_id=wording.id,
            thread_id=wording.thread_id,
            passage=number,
            embedder=embedder.key,
            checksum=compute_checksum(wording.text),
            digest=digest,
            vector=known[digest] if digest in known else embedder.embed(text),
        )
        for wording, number, text, digest in passages
    ]


def _digest(key: str, text: str) -> int:
    digest = blake2b(f"{key} {text}".encode(), digest_size=DIGEST_BYTES).digest()
    return int.from_bytes(digest, signed=True)
