"""Run the built-in model's jobs one at a time, play before upkeep."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inference.backends import failures
from inference.backends.base import Ended, PassingError, RawEvent
from inference.backends.local.loader import Loader
from inference.backends.local.process import WorkerProcess
from inference.interface import Chunk, Failure, ModelError, Reset, Usage

POLL_SECONDS = 0.05
# A model that is still reading a prompt can only be killed, and must then load again. That is
# worth it at once for Stop, but upkeep's prompts are short enough to wait for.
CANCEL_GRACE_SECONDS = 1.0
GIVE_WAY_GRACE_SECONDS = 10.0
UNLOAD_AFTER_IDLE_SECONDS = 30 * 60

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    # The arguments of mistralrs's `ChatCompletionRequest`.
    fields: dict[str, Any]
    background: bool
    emit: Callable[[RawEvent | ModelError], None]
    # By `time.monotonic`, or None while it waits in line.
    started_at: float | None = None
    has_output: bool = False
    is_cancelled: bool = False


class Engine:
    """Owns the model's process from one thread, so that it outlasts any caller and its loop."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._process: WorkerProcess | None = None
        self._line: list[Job] = []
        self._line_changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def submit(self, job: Job) -> None:
        with self._line_changed:
            self._line.append(job)
            self._line_changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="model", daemon=True)
                self._thread.start()

    def withdraw(self, job: Job) -> None:
        """Stop a job, or take it out of line. A download that it began goes on."""
        job.is_cancelled = True
        self._remove(job)

    def unload(self) -> None:
        """Give the model's memory back. The next job loads it again."""
        if process := self._process:
            process.kill()

    def _serve(self) -> None:
        while True:
            with self._line_changed:
                has_work = self._line_changed.wait_for(self._pick, UNLOAD_AFTER_IDLE_SECONDS)
            try:
                if not has_work:
                    self.unload()
                elif not (self._process and self._process.is_alive):
                    self._process = self._loader.start()
                elif job := self._pick():
                    self._run(job, self._process)
            except ModelError as error:
                self._fail_all(error)
            except Exception:
                logger.exception("The built-in model failed.")
                self.unload()
                self._fail_all(ModelError(Failure.UNAVAILABLE, "The built-in model failed."))

    def _pick(self) -> Job | None:
        with self._line_changed:
            return min(self._line, key=lambda job: job.background, default=None)

    def _remove(self, job: Job) -> None:
        with self._line_changed:
            if job in self._line:
                self._line.remove(job)

    def _fail_all(self, error: ModelError) -> None:
        while job := self._pick():
            self._end(job, ModelError(error.failure, str(error)))

    def _end(self, job: Job, outcome: Ended | ModelError) -> None:
        self._remove(job)
        job.emit(outcome)

    def _run(self, job: Job, process: WorkerProcess) -> None:
        job.started_at = time.monotonic()
        process.send({"type": "generate", "fields": job.fields})
        while self._pick() is job:
            match process.receive(POLL_SECONDS):
                case {"type": "chunk", "text": text}:
                    job.has_output = True
                    job.emit(Chunk(text))
                case {"type": "ended"} as message:
                    usage = Usage(message["input_tokens"], message["output_tokens"])
                    return self._end(job, Ended(usage, message["cut_off"]))
                case {"type": "failed", "detail": detail}:
                    return self._end(job, _explain_failure(detail))
                case {"type": "died"}:
                    process.kill()
                    problem = "The built-in model stopped, perhaps for lack of memory."
                    return self._end(job, PassingError(Failure.UNAVAILABLE, problem))

        # It was withdrawn, or it gives way and keeps its place in line to start again.
        job.started_at, job.has_output = None, False
        job.emit(Reset())
        _halt(process, CANCEL_GRACE_SECONDS if job.is_cancelled else GIVE_WAY_GRACE_SECONDS)
        return None


def _halt(process: WorkerProcess, grace_seconds: float) -> None:
    process.send({"type": "stop"})
    deadline = time.monotonic() + grace_seconds
    while (kind := process.receive(max(0, deadline - time.monotonic()))["type"]) == "chunk":
        pass
    if kind in {"silent", "died"}:
        process.kill()


def _explain_failure(detail: str) -> ModelError:
    if "sequence length" in detail:
        return ModelError(Failure.CONTEXT_OVERFLOW, failures.CONTEXT_OVERFLOW)
    return ModelError(Failure.UNAVAILABLE, "The built-in model failed", quotation=detail)
