"""Store and read the prompt of each reply, for the context inspector."""

import json
import lzma
import zlib
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Count, F, Q, QuerySet

from inference.interface import Finished, Usage
from inference.prompts import Prompt, describe_hidden
from turns import jobs
from turns.models import Conversation, PromptBundle, PromptRecord, Turn

BUNDLE_PROMPTS = "bundle_prompts"
# The fastest level already takes a prompt to under half its size.
COMPRESSION_LEVEL = 1
BUNDLE_COMPRESSION_LEVEL = 2
BUNDLE_EVERY_TURNS = 32
# A smaller bundle is merged into the next.
FULL_BUNDLE_PROMPTS = 60
# The job looks no further back, so that its cost doesn't grow with the story.
BUNDLE_REACH_TURNS = 256
OPEN_BUNDLES = 8


def store_prompt(turn: Turn, prompt: Prompt, call: Finished) -> None:
    call = replace(call, warnings=call.warnings + turn.macro_warnings)
    PromptRecord.objects.create(turn=turn, packed=pack_prompt(prompt, call))
    # Two depths, since only every other turn is a reply.
    if turn.depth % BUNDLE_EVERY_TURNS >= BUNDLE_EVERY_TURNS - 2:
        conversation = turn.conversation
        jobs.enqueue(conversation.adventure_id, BUNDLE_PROMPTS, conversation.pk, wake_worker=False)


def pack_prompt(prompt: Prompt, call: Finished) -> bytes:
    about_call = {"model": call.model, "usage": asdict(call.usage), "warnings": call.warnings}
    return pack(prompt.describe() | about_call)


def pack(described: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(described).encode(), COMPRESSION_LEVEL)


def unpack(record: PromptRecord) -> dict[str, Any]:
    """Return a record's prompt. Select the record with its bundle, which a job may replace."""
    return json.loads(_read_json(record, _decompress))


def make_unpacker() -> Callable[[PromptRecord], dict[str, Any]]:
    """Return an `unpack` for a walk over many records. It decompresses each bundle about once."""
    decompress = lru_cache(maxsize=OPEN_BUNDLES)(_decompress)
    return lambda record: json.loads(_read_json(record, decompress))


def read_prompt(turn: Turn, *, with_secrets: bool) -> dict[str, Any] | None:
    record = get_records().filter(turn=turn).first()
    if record is None:
        return None
    prompt = unpack(record)
    sent = [item for section in prompt["sections"] for item in section["items"]]
    for item in sent + prompt["dropped"]:
        if item["secret"] and not with_secrets:
            item |= {"label": "Hidden", "why": "", "text": describe_hidden(item["tokens"])}
    return prompt


def read_last_usage(adventure_id: UUID) -> Usage | None:
    """Return what the newest reply cost, of those that end one of an adventure's conversations."""
    heads = Conversation.objects.filter(adventure=adventure_id).values("head")
    record = get_records().filter(turn__in=heads).last()
    return Usage(**unpack(record)["usage"]) if record else None


def get_records() -> QuerySet[PromptRecord]:
    return PromptRecord.objects.select_related("bundle").order_by("turn_id")


def bundle_prompts(conversation_id: int) -> None:
    """Move a conversation's latest prompts into one bundle."""
    turns = Turn.objects.filter(conversation=conversation_id).order_by("-pk")
    unfinished = Q(bundle=None) | Q(bundle__size__lt=FULL_BUNDLE_PROMPTS)
    records = list(get_records().filter(unfinished, turn__in=turns[:BUNDLE_REACH_TURNS]))
    if all(record.bundle_id for record in records):
        return
    decompress = cache(_decompress)
    compressed = _compress([_read_json(record, decompress) for record in records])
    rows = PromptRecord.objects.filter(pk__in=[record.pk for record in records]).order_by("turn_id")
    with transaction.atomic():
        # An erasure may have changed one meanwhile. Then they wait for the next job.
        locked = rows.select_for_update().values_list("packed", "bundle")
        if list(locked) != [(record.packed, record.bundle_id) for record in records]:
            return
        bundle = PromptBundle.objects.create(
            conversation_id=conversation_id, size=len(records), compressed=compressed
        )
        # SQLite leaves a row that shrinks alone on its page. PostgreSQL must keep the rows, or an
        # erasure that is waiting for one would miss it.
        if connection.vendor == "sqlite":
            rows.delete()
        PromptRecord.objects.bulk_create(
            [PromptRecord(pk=each.pk, bundle=bundle, line=n) for n, each in enumerate(records)],
            update_conflicts=True,
            unique_fields=["turn"],
            update_fields=["packed", "bundle", "line"],
        )
        prune_bundles(PromptBundle.objects.filter(pk__in={each.bundle_id for each in records}))


def prune_bundles(bundles: QuerySet[PromptBundle]) -> None:
    """Take out the prompts whose records were deleted, or no longer point at these bundles."""
    outdated = bundles.annotate(used=Count("records")).filter(used__lt=F("size"))
    for bundle_id in list(outdated.values_list("pk", flat=True)):
        with transaction.atomic():
            for bundle in PromptBundle.objects.select_for_update().filter(pk=bundle_id):
                if used := set(bundle.records.values_list("line", flat=True)):
                    lines = enumerate(_decompress(bytes(bundle.compressed)))
                    bundle.compressed = _compress([text if n in used else b"" for n, text in lines])
                    bundle.size = len(used)
                    bundle.save()
                else:
                    bundle.delete()


def _read_json(record: PromptRecord, decompress: Callable[[bytes], list[bytes]]) -> bytes:
    if record.bundle is None:
        return zlib.decompress(record.packed)
    return decompress(bytes(record.bundle.compressed))[record.line or 0]


def _compress(lines: list[bytes]) -> bytes:
    return lzma.compress(b"\n".join(lines), preset=BUNDLE_COMPRESSION_LEVEL)


def _decompress(compressed: bytes) -> list[bytes]:
    return lzma.decompress(compressed).split(b"\n")
