"""Keeping what was sent for each reply, for the context inspector."""

import json
import zlib
from dataclasses import asdict
from typing import Any
from uuid import UUID

from inference.interface import Finished, Usage
from inference.prompts import Prompt, describe_hidden
from turns.models import Conversation, PromptRecord, Turn

# The fastest level already takes a prompt to under half its size.
COMPRESSION_LEVEL = 1


def pack_prompt(prompt: Prompt, call: Finished) -> bytes:
    described = prompt.describe() | {
        "model": call.model,
        "usage": asdict(call.usage),
        "warnings": call.warnings,
    }
    return zlib.compress(json.dumps(described).encode(), COMPRESSION_LEVEL)


def read_prompt(turn: Turn, *, with_secrets: bool) -> dict[str, Any] | None:
    record = PromptRecord.objects.filter(turn=turn).first()
    if record is None:
        return None
    prompt = _unpack(record)
    sent = [item for section in prompt["sections"] for item in section["items"]]
    for item in sent + prompt["dropped"]:
        if item["secret"] and not with_secrets:
            item |= {"label": "Hidden", "why": "", "text": describe_hidden(item["tokens"])}
    return prompt


def read_last_usage(adventure_id: UUID) -> Usage | None:
    """Return what the newest reply cost, of those that end one of an adventure's conversations."""
    heads = Conversation.objects.filter(adventure=adventure_id).values("head")
    record = PromptRecord.objects.filter(turn__in=heads).order_by("turn_id").last()
    return Usage(**_unpack(record)["usage"]) if record else None


def _unpack(record: PromptRecord) -> dict[str, Any]:
    return json.loads(zlib.decompress(record.packed))
