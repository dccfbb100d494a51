"""The built-in model as a `Backend`."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from typing import Any

from inference.backends.base import (
    HEARTBEAT,
    Ended,
    RawEvent,
    build_chat_messages,
    drop_lengths,
    join_prompt,
)
from inference.backends.local.engine import Engine, Job
from inference.backends.local.loader import DEFAULT_MODEL, FALLBACK_MODEL, Loader
from inference.backends.local.speed import warn_of_slowness
from inference.endpoints import Service
from inference.interface import ModelError, Request, Waiting
from inference.tokens import count_tokens
from prose.messages import gettext_noop, join_messages

STATUS_INTERVAL_SECONDS = 0.5
# A CPU can take minutes over a long prompt, so each this many tokens earn one more timeout.
READING_TOKENS_PER_TIMEOUT = 1000

PROSE_TEMPERATURE = 0.7
SMALL_MODEL_TEMPERATURE = 0.5
FORMAT_TEMPERATURE = 0.3
SAMPLING = {"top_k": 40, "top_p": 0.9, "min_p": 0.05}
# The penalty covers the prompt's end too, so a higher one stops a character repeating a rumor.
PROSE_PENALTIES = {"repetition_penalty": 1.03}

_backends: dict[str, "LocalBackend"] = {}
_backends_lock = threading.Lock()


def get_local_backend(source: str) -> "LocalBackend":
    """Return this process's one backend for a source of weights, or for "" the default one."""
    with _backends_lock:
        if source not in _backends:
            loader = Loader(source) if source else Loader(DEFAULT_MODEL, FALLBACK_MODEL)
            _backends[source] = LocalBackend(loader)
        return _backends[source]


def is_any_loaded() -> bool:
    """Say whether this process runs a built-in model now. It costs no query."""
    with _backends_lock:
        return any(backend.engine.is_loaded for backend in _backends.values())


class LocalBackend:
    built_in = True

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.engine = Engine(loader)

    @property
    def name(self) -> str:
        return f"{Service.LOCAL}:{self.loader.source}"

    @property
    def small(self) -> bool:
        return self.loader.small

    @property
    def window_tokens(self) -> int | None:
        return self.loader.window_tokens

    @property
    def notice(self) -> str:
        """What a player should know about the model, or ""."""
        reading, writing = self.engine.reading.rate, self.engine.writing.rate
        slowness = warn_of_slowness(self.loader.label, reading=reading, writing=writing)
        return join_messages(self.loader.notice, slowness)

    @property
    def progress(self) -> Waiting | None:
        """What the model is doing to get ready for the next action, if anything."""
        job = self.engine.current_job
        reading = self._describe_reading(job) if job and job.is_reading_ahead else None
        return self.loader.status or reading

    def read_ahead(self, requests: Iterable[Request]) -> None:
        """Start to load the model and read these prompts, which the next ones will begin like."""
        self.engine.read_ahead([_build_fields(each, small=self.small) for each in requests])

    async def generate(self, request: Request) -> AsyncGenerator[RawEvent]:
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[RawEvent | ModelError] = asyncio.Queue()

        def emit(event: RawEvent | ModelError) -> None:
            with suppress(RuntimeError):  # The caller has left, and closed its loop.
                loop.call_soon_threadsafe(events.put_nowait, event)

        job = Job(_build_fields(request, small=self.small), request.background, emit)
        self.engine.submit(job)
        try:
            event: RawEvent | ModelError = HEARTBEAT
            while not isinstance(event, Ended):
                try:
                    async with asyncio.timeout(STATUS_INTERVAL_SECONDS):
                        event = await events.get()
                except TimeoutError:
                    if (excuse := self._excuse_silence(job, request)) is None:
                        continue
                    event = excuse
                if isinstance(event, ModelError):
                    raise event
                yield event
        finally:
            self.engine.withdraw(job)

    def _excuse_silence(self, job: Job, request: Request) -> RawEvent | None:
        """Return a status event while there is no text yet, or None to let the timeout run."""
        if (started_at := job.started_at) is None:
            return self.loader.status or HEARTBEAT
        allowed_timeouts = count_tokens(join_prompt(request)) / READING_TOKENS_PER_TIMEOUT
        is_overdue = time.monotonic() - started_at > allowed_timeouts * request.timeout_seconds
        if job.has_output or is_overdue:
            return None
        return self._describe_reading(job)

    def _describe_reading(self, job: Job) -> Waiting:
        return Waiting(
            gettext_noop("%(label)s is reading the story…") % {"label": self.loader.label},
            job.fraction_read,
        )


def _build_fields(request: Request, *, small: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "messages": build_chat_messages(request),
        "max_tokens": request.max_tokens,
        **SAMPLING,
    }
    if request.schema:
        fields["schema"] = drop_lengths(request.schema)
        temperature = FORMAT_TEMPERATURE
    else:
        fields |= PROSE_PENALTIES
        temperature = SMALL_MODEL_TEMPERATURE if small else PROSE_TEMPERATURE
    fields["temperature"] = temperature if request.temperature is None else request.temperature
    return fields | dict(request.samplers)
