"""Run a GGUF file on llama.cpp. Only the child process imports this."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
import psutil
import xllamacpp
from xllamacpp import llama_flash_attn_type, llama_load_mode

from inference.backends.local.process import Message

# The attention state is allocated whole, at up to 200 kB a token. So the window starts small, and
# grows when a prompt needs it.
FIRST_WINDOW_TOKENS = 2_560
LARGEST_WINDOW_TOKENS = 32_768
# Room for the prompts of three other speakers, beside the one in the window.
CACHE_MEBIBYTES_PER_TOKEN = 0.3
LARGEST_CACHE_MEBIBYTES = 4_096
# Reading can be stopped, and reports its progress, only between batches.
CPU_BATCH_TOKENS = 64
# Past this, memory is the limit, and a laptop's slower cores only hold up its faster ones.
MOST_THREADS = 8
# Small models repeat a whole earlier reply. This makes a copied run of words ever less likely.
AGAINST_COPYING = {"dry_multiplier": 0.8, "dry_allowed_length": 5, "dry_penalty_last_n": 1_024}
QUIET = 0


class LlamaCpp:
    """Keeps the attention state of the last few prompts, and reads only what a new one adds."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._key = secrets.token_urlsafe()
        self._start(FIRST_WINDOW_TOKENS)
        self.window_tokens = min(self._read_trained_window(), LARGEST_WINDOW_TOKENS)

    def generate(self, fields: dict[str, Any], send: Callable[[Message], bool]) -> None:
        """Send messages up to `ended` or `failed`. Stop early if `send` returns True."""
        while needed_tokens := self._try(fields, send):
            del self._server  # The weights would otherwise be in memory twice.
            self._start(min(1 << (needed_tokens - 1).bit_length(), self.window_tokens))

    def _start(self, window_tokens: int) -> None:
        settings = xllamacpp.CommonParams()
        settings.model.path = str(self._file)
        settings.n_ctx = self._allocated_tokens = window_tokens
        settings.cache_ram_mib = min(
            int(window_tokens * CACHE_MEBIBYTES_PER_TOKEN), LARGEST_CACHE_MEBIBYTES
        )
        settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = count_cores()
        settings.verbosity = QUIET
        # It always listens on a loopback port, which no other program should be able to use.
        settings.api_keys, settings.ui = [self._key], False
        # By default, llama.cpp puts as many layers on a GPU as fit there.
        if not _has_gpu():
            settings.n_batch = settings.n_ubatch = CPU_BATCH_TOKENS
            # On a CPU it halves the speed of writing once the prompt is a thousand tokens long.
            settings.flash_attn_type = llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
            # The weights are rearranged for the CPU, so a mapped file would be a second copy.
            settings.load_mode = llama_load_mode.LLAMA_LOAD_MODE_NONE
        self._server = xllamacpp.Server(settings)

    def _read_trained_window(self) -> int:
        listing = httpx2.get(
            f"{self._server.listening_address}/v1/models",
            headers={"Authorization": f"Bearer {self._key}"},
            trust_env=False,
        )
        return listing.json()["data"][0]["meta"]["n_ctx_train"]

    def _try(self, fields: dict[str, Any], send: Callable[[Message], bool]) -> int:
        """Run a request, or return how many tokens it needs if the window has to grow first."""
        needed_tokens, cut_off = 0, False
        spare_tokens = fields.get("reserved_tokens", fields["max_tokens"])

        def take(chunk: dict[str, Any]) -> bool:
            nonlocal needed_tokens, cut_off
            error, progress = chunk.get("error", {}), chunk.get("prompt_progress", {})
            if prompt_tokens := error.get("n_prompt_tokens") or progress.get("total"):
                if prompt_tokens >= self.window_tokens:
                    send({"type": "failed", "detail": "", "is_overflow": True})
                    return True
                wanted = min(prompt_tokens + spare_tokens + 1, self.window_tokens)
                if wanted > self._allocated_tokens:
                    needed_tokens = wanted
                    return True
            if error:
                return send({"type": "failed", "detail": error["message"]})
            if progress:
                done, total = (progress[key] - progress["cache"] for key in ("processed", "total"))
                return send({"type": "reading", "done": done, "total": total})
            if not chunk["choices"]:
                return send(_describe_end(chunk["timings"], cut_off=cut_off))
            [choice] = chunk["choices"]
            cut_off = choice["finish_reason"] == "length"
            return send({"type": "chunk", "text": choice["delta"].get("content") or ""})

        self._server.handle_chat_completions(_build_body(fields), take)
        return needed_tokens


def count_cores() -> int:
    """Return how many threads to use. More threads than cores would slow them all down."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MOST_THREADS
    return min(psutil.cpu_count(logical=False) or allowed, allowed, MOST_THREADS)


def _has_gpu() -> bool:
    kinds = {device["type"].name for device in xllamacpp.get_device_info()}
    return any(kind.endswith("GPU") for kind in kinds)


def _build_body(fields: dict[str, Any]) -> dict[str, Any]:
    body = fields | {
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,
        "chat_template_kwargs": {"enable_thinking": False},
        "repeat_penalty": fields.get("repetition_penalty", 1),
    }
    if schema := body.pop("schema", None):
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    else:
        body |= AGAINST_COPYING
    return body


def _describe_end(timings: dict[str, float], *, cut_off: bool) -> Message:
    return {
        "type": "ended",
        "cut_off": cut_off,
        "input_tokens": timings["cache_n"] + timings["prompt_n"],
        "cached_tokens": timings["cache_n"],
        "output_tokens": timings["predicted_n"],
    }
