"""Run the built-in model's jobs one at a time, play before upkeep."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from inference.backends import failures
from inference.backends.base import Ended, RawEvent, TransientError
from inference.backends.local.loader import Loader
from inference.backends.local.process import Message, WorkerProcess
from inference.backends.local.speed import Meter
from inference.interface import Chunk, Failure, ModelError, Reset, Usage
from prose.messages import gettext_noop

POLL_SECONDS = 0.05
# What an action may add to a prompt that was read ahead.
ACTION_TOKENS = 250
# A model that doesn't stop in this time is killed, and must load and read everything again.
STOP_GRACE_SECONDS = 20.0
UNLOAD_AFTER_IDLE_SECONDS = 30 * 60

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    # `messages`, `max_tokens`, samplers and perhaps `schema`. With 0 tokens, it only caches.
    fields: dict[str, Any]
    background: bool
    emit: Callable[[RawEvent | ModelError], None]
    # By `time.monotonic`, or None while it waits in line.
    started_at: float | None = None
    has_output: bool = False
    is_cancelled: bool = False
    # Of the part of its prompt that wasn't cached, where the engine tells.
    fraction_read: float | None = None

    @property
    def is_reading_ahead(self) -> bool:
        return not self.fields["max_tokens"]


class Engine:
    """Owns the model's process from one thread, so that it outlasts any caller and its loop."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._process: WorkerProcess | None = None
        self._line: list[Job] = []
        self._line_changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self.reading, self.writing = Meter(), Meter()

    @property
    def is_loaded(self) -> bool:
        return bool(self._process and self._process.is_alive)

    @property
    def current_job(self) -> Job | None:
        """The job that is running or about to: play, then reading ahead, then upkeep."""
        with self._line_changed:
            return min(
                self._line, key=lambda job: (job.background, not job.is_reading_ahead), default=None
            )

    def submit(self, job: Job) -> None:
        with self._line_changed:
            self._line.append(job)
            self._line_changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="model", daemon=True)
                self._thread.start()

    def read_ahead(self, prompts: Iterable[dict[str, Any]]) -> None:
        """Have these prompts read in spare time, in place of any that were still waiting."""
        with self._line_changed:
            earlier = [job for job in self._line if job.is_reading_ahead]
            self._line = [job for job in self._line if not job.is_reading_ahead]
            for prompt in prompts:
                # If the window must grow for the reply, it should before the reading is done.
                reserved = prompt["max_tokens"] + ACTION_TOKENS
                fields = prompt | {"max_tokens": 0, "reserved_tokens": reserved}
                new = Job(fields, True, lambda event: None)
                self.submit(next((job for job in earlier if job.fields == new.fields), new))

    def withdraw(self, job: Job) -> None:
        """Stop a job, or take it out of line. A download that it began goes on."""
        job.is_cancelled = True
        self._remove(job)

    def _remove(self, job: Job) -> None:
        with self._line_changed:
            if job in self._line:
                self._line.remove(job)

    def unload(self) -> None:
        """Give the model's memory back. The next job loads it again."""
        if process := self._process:
            process.kill()

    def _serve(self) -> None:
        while True:
            with self._line_changed:
                has_work = self._line_changed.wait_for(
                    lambda: self.current_job, UNLOAD_AFTER_IDLE_SECONDS
                )
            try:
                if not has_work:
                    self.unload()
                elif not (self._process and self._process.is_alive):
                    self._process = self._loader.start()
                elif job := self.current_job:
                    self._run(job, self._process)
            except ModelError as error:
                self._fail_all(error)
            except Exception:
                logger.exception("The built-in model failed.")
                self.unload()
                self._fail_all(
                    ModelError(Failure.UNAVAILABLE, gettext_noop("The built-in model failed."))
                )

    def _fail_all(self, error: ModelError) -> None:
        while job := self.current_job:
            self._end(job, ModelError(error.failure, str(error), is_lasting=True))

    def _end(self, job: Job, outcome: Ended | ModelError) -> None:
        self._remove(job)
        job.emit(outcome)

    def _run(self, job: Job, process: WorkerProcess) -> None:
        job.started_at = read_at = written_at = time.monotonic()
        process.send({"type": "generate", "fields": job.fields})
        while self.current_job is job:
            match message := process.receive(POLL_SECONDS):
                case {"type": "reading", "done": done, "total": total}:
                    job.fraction_read = done / total if total else 1
                    if not done:  # What came before was the wait for the last job to stop.
                        read_at = time.monotonic()
                case {"type": "chunk", "text": text}:
                    if not job.has_output:
                        job.has_output, written_at = True, time.monotonic()
                    job.emit(Chunk(text))
                case {"type": "ended", "cut_off": cut_off}:
                    counts = ("input_tokens", "output_tokens", "cached_tokens")
                    usage = Usage(*(message.get(count, 0) for count in counts))
                    if job.has_output:
                        read_tokens = usage.input_tokens - usage.cached_tokens
                        self.reading.add(read_tokens, written_at - read_at)
                        self.writing.add(usage.output_tokens - 1, time.monotonic() - written_at)
                    return self._end(job, Ended(usage, cut_off))
                case {"type": "failed"}:
                    return self._end(job, _explain_failure(message))
                case {"type": "died"}:
                    process.kill()
                    problem = gettext_noop(
                        "The built-in model stopped, perhaps for lack of memory."
                    )
                    return self._end(job, TransientError(Failure.UNAVAILABLE, problem))

        # It was withdrawn, or it was preempted and stays queued to start again.
        job.started_at, job.has_output, job.fraction_read = None, False, None
        job.emit(Reset())
        _halt(process)
        return None


def _halt(process: WorkerProcess) -> None:
    process.send({"type": "stop"})
    deadline = time.monotonic() + STOP_GRACE_SECONDS
    kind = "chunk"
    while kind in {"reading", "chunk"}:
        kind = process.receive(max(0, deadline - time.monotonic()))["type"]
    if kind in {"silent", "died"}:
        process.kill()


def _explain_failure(message: Message) -> ModelError:
    if message.get("is_overflow"):
        return ModelError(Failure.CONTEXT_OVERFLOW, failures.CONTEXT_OVERFLOW)
    return ModelError(Failure.UNAVAILABLE, "The built-in model failed", quotation=message["detail"])
