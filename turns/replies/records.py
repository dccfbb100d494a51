"""Keeping what was sent for each reply, for the context inspector."""

import json
import zlib
from dataclasses import asdict
from typing import Any

from inference.interface import Finished
from inference.prompts import Prompt
from turns.models import PromptRecord, Turn

# The fastest level already takes a prompt to under half its size.
COMPRESSION_LEVEL = 1


def pack_prompt(prompt: Prompt, call: Finished) -> bytes:
    described = prompt.describe() | {
        "model": call.model,
        "usage": asdict(call.usage),
        "warnings": call.warnings,
    }
    return zlib.compress(json.dumps(described).encode(), COMPRESSION_LEVEL)


def read_prompt(turn: Turn) -> dict[str, Any] | None:
    record = PromptRecord.objects.filter(turn=turn).first()
    return json.loads(zlib.decompress(record.packed)) if record else None
