"""Catching an adventure's vectors up with its memories and with the chosen embedder."""

import time
from collections.abc import Collection, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from inference.embedding.embedder import Embedder
from memory import upkeep
from memory.models import Bookmark, Embedding, Memory, Thread
from memory.recall.terms import compute_checksum, split_passages
from turns.prepared import prepared

NO_EMBEDDER = ""
SLICE_SECONDS = 0.5
THREADS_PER_SLICE = 100
# Few enough to be written in one short transaction. One long memory may exceed it.
BATCH_PASSAGES = 16
DIGEST_BYTES = 8


class Wording(NamedTuple):
    id: int
    version: int
    text: str


def queue_lagging(key: str) -> None:
    """Ask for every adventure to be indexed that this embedder hasn't caught up with."""
    lagging = _get_lagging_threads(key).values_list("mind__adventure", flat=True)
    for adventure_id in set(lagging):
        upkeep.index_soon(adventure_id, wake=False)


def _get_lagging_threads(key: str) -> QuerySet[Thread]:
    done = Bookmark.objects.filter(
        thread=OuterRef("pk"), embedder=key, version=OuterRef("version"), last_id=None
    )
    return Thread.objects.filter(~Exists(done))


@prepared
def _list_lagging_threads(key: str, adventure_id: UUID, *, limit: int) -> QuerySet[Thread]:
    lagging = _get_lagging_threads(key).filter(mind__adventure=adventure_id)
    return lagging.select_related("bookmark")[:limit]


def index_some(adventure_id: UUID, embedder: Embedder | None) -> bool:
    """Work for a moment, and say whether any is left. With no embedder, vectors are deleted."""
    deadline = time.monotonic() + SLICE_SECONDS
    key = embedder.key if embedder else NO_EMBEDDER
    threads = _list_lagging_threads(key, adventure_id, limit=THREADS_PER_SLICE)
    for thread in threads:
        bookmark = getattr(thread, "bookmark", None)
        if bookmark is None or bookmark.embedder != key:
            bookmark = Bookmark(thread=thread, embedder=key, last_id=0)
        while _index_batch(thread, bookmark, embedder):
            if time.monotonic() > deadline:
                return True
        if time.monotonic() > deadline:
            return True
    return len(threads) == THREADS_PER_SLICE


def _index_batch(thread: Thread, bookmark: Bookmark, embedder: Embedder | None) -> bool:
    """Index the memories that come next, move the bookmark, and say whether more follow."""
    batch, has_more = _read_batch(thread, bookmark)
    checksums = {each.id: compute_checksum(each.text) for each in batch}
    current = {
        memory_id
        for memory_id, key, checksum in _list_stored(checksums)
        if key == bookmark.embedder and checksum == checksums[memory_id]
    }
    stale = [each for each in batch if each.id not in current]
    embeddings = _embed(stale, thread, embedder) if embedder else []

    bookmark.version = batch[-1].version if has_more else thread.version
    bookmark.last_id = batch[-1].id if has_more else None
    with transaction.atomic():
        # One that changed meanwhile has a newer version, and so comes round again.
        stale_ids = [each.id for each in stale]
        unchanged_ids = set(_list_unchanged(stale_ids, thread.version))
        Embedding.objects.filter(memory__in=stale_ids).delete()
        Embedding.objects.bulk_create(row for row in embeddings if row.memory_id in unchanged_ids)
        if Thread.objects.filter(pk=thread.pk).exists():
            bookmark.save()
    return has_more


def _read_batch(thread: Thread, bookmark: Bookmark) -> tuple[list[Wording], bool]:
    rows = _list_undone(
        thread.pk, thread.version, bookmark.version, bookmark.last_id, limit=BATCH_PASSAGES + 1
    )
    batch: list[Wording] = []
    passages = 0
    for wording in map(Wording._make, rows):
        passages += len(split_passages(wording.text)) or 1
        if batch and passages > BATCH_PASSAGES:
            return batch, True
        batch.append(wording)
    return batch, False


@prepared
def _list_undone(
    thread_id: int, newest: int, version: int, last_id: int | None, *, limit: int
) -> QuerySet[Memory, Any]:
    undone = Q(version__gt=version)
    if last_id is not None:
        undone |= Q(pk__gt=last_id)
    memories = Memory.objects.filter(
        undone, thread=thread_id, version__gte=version, version__lte=newest
    )
    return memories.order_by("version", "pk").values_list(*Wording._fields)[:limit]


@prepared
def _list_stored(memory_ids: Collection[int]) -> QuerySet[Embedding, Any]:
    stored = Embedding.objects.filter(memory__in=memory_ids, passage=0)
    return stored.values_list("memory", "embedder", "checksum")


@prepared
def _list_unchanged(memory_ids: list[int], version: int) -> QuerySet[Memory, int]:
    unchanged = Memory.objects.filter(pk__in=memory_ids, version__lte=version)
    return unchanged.values_list("pk", flat=True)


def _embed(wordings: Sequence[Wording], thread: Thread, embedder: Embedder) -> list[Embedding]:
    passages = [
        (wording, number, text, _digest(embedder.key, text))
        for wording in wordings
        for number, text in enumerate(split_passages(wording.text))
    ]
    known = dict(_find_known([digest for *_, digest in passages]))
    return [
        Embedding(
            memory_id=wording.id,
            thread=thread,
            passage=number,
            embedder=embedder.key,
            checksum=compute_checksum(wording.text),
            digest=digest,
            vector=known[digest] if digest in known else embedder.embed(text),
        )
        for wording, number, text, digest in passages
    ]


@prepared
def _find_known(digests: list[int]) -> QuerySet[Embedding, Any]:
    alike = Embedding.objects.filter(digest__in=digests).values("digest")
    firsts = Embedding.objects.filter(pk__in=alike.annotate(first=Min("pk")).values("first"))
    return firsts.values_list("digest", "vector")


def _digest(key: str, text: str) -> int:
    digest = blake2b(f"{key} {text}".encode(), digest_size=DIGEST_BYTES).digest()
    return int.from_bytes(digest, signed=True)
