"""Start, reuse and kill the child processes that run `worker.py`."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Full, LifoQueue

from adventures.scripts import limits

MOST_RUNNING = 12
MOST_IDLE = 3
START_SECONDS = 20

_LIMITS = {
    "memory": limits.MEMORY_BYTES,
    "stack": limits.STACK_BYTES,
    "seconds": limits.PROCESSOR_SECONDS,
}
TOO_SLOW = f"It ran for more than {limits.PROCESSOR_SECONDS} seconds."


class Killed(Exception):
    """The process gave no answer, and is gone. The message is for the script's creator."""


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Python can't start on Windows without this one.
            env={"SYSTEMROOT": os.environ["SYSTEMROOT"]} if sys.platform == "win32" else {},
        )
        self._is_ready = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: bytes) -> bytes:
        if not self._is_ready:
            self._exchange(b"", START_SECONDS)
            self._is_ready = True
        return self._exchange(request, limits.KILL_SECONDS)

    def _exchange(self, request: bytes, seconds: float) -> bytes:
        assert self._process.stdin
        assert self._process.stdout
        is_late, answer = threading.Event(), b""

        def give_up() -> None:
            is_late.set()
            self._process.kill()

        timer = threading.Timer(seconds, give_up)
        timer.start()
        with suppress(OSError):  # If it has died, there is no answer.
            self._process.stdin.write(request)
            self._process.stdin.flush()
            answer = self._process.stdout.readline(limits.RESULT_BYTES)
        timer.cancel()
        timer.join()
        if answer.endswith(b"\n") and not is_late.is_set():
            return answer
        self.kill()
        if len(answer) == limits.RESULT_BYTES:
            raise Killed(f"Its result is larger than {limits.RESULT_BYTES // 2**20} MB.")
        raise Killed(TOO_SLOW if is_late.is_set() else "The JavaScript engine stopped.")

    def kill(self) -> None:
        # Leaving the block closes the pipes, and waits for the process.
        with suppress(OSError), self._process:
            self._process.kill()


_running = threading.BoundedSemaphore(MOST_RUNNING)
_idle: LifoQueue[_Worker] = LifoQueue(MOST_IDLE)


def run_source(source: str, given: object) -> bytes:
    """Run JavaScript after `globals.js`, which is passed `given`. Return the worker's answer."""
    code = source.encode()
    head = json.dumps(_LIMITS | {"source_bytes": len(code)})
    request = f"{head}\n{json.dumps(given)}\n".encode() + code
    with _running, _borrow_worker() as worker:
        return worker.ask(request)


@contextmanager
def _borrow_worker() -> Iterator[_Worker]:
    try:
        worker = next((each for each in _take_idle() if each.is_alive), None) or _Worker()
    except OSError as error:
        raise Killed("The JavaScript engine couldn't start.") from error
    try:
        yield worker
    except Killed:
        # Another starts meanwhile, so that the next hook, whoever's it is, needn't wait for one.
        with suppress(OSError):
            if _idle.empty():
                _keep_idle(_Worker())
        raise
    _keep_idle(worker)


def _keep_idle(worker: _Worker) -> None:
    try:
        _idle.put_nowait(worker)
    except Full:
        worker.kill()


def _take_idle() -> Iterator[_Worker]:
    with suppress(Empty):
        while True:
            yield _idle.get_nowait()


@atexit.register
def _stop_idle() -> None:
    for worker in _take_idle():
        worker.kill()
