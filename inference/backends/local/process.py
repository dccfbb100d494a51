"""Start, message and kill the child process that runs `worker.py`.

The model can't share the server's process: loading weights holds Python's global lock throughout,
and a model that ran out of memory would take the server with it.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import inference

Message = dict[str, Any]

QUIET_ENVIRONMENT = {"RUST_LOG": "error", "HF_HUB_VERBOSITY": "error"}
# llama.cpp's threads spin while they wait for each other. If they spin for long, any other busy
# program slows them tenfold.
SHARING_ENVIRONMENT = {"GOMP_SPINCOUNT": "5000"}


class WorkerProcess:
    def __init__(self, *arguments: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(inference.__file__).parent.parent,
            env=QUIET_ENVIRONMENT | SHARING_ENVIRONMENT | dict(os.environ),
        )
        self._messages: SimpleQueue[Message] = SimpleQueue()
        threading.Thread(target=self._read_messages, name="model-output", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, command: Message) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If it has died, `receive` says so.
            self._process.stdin.write(json.dumps(command).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout_seconds: float | None = None) -> Message:
        """Return the next message: `silent` if none came in time, and `died` after the last."""
        try:
            return self._messages.get(timeout=timeout_seconds)
        except Empty:
            return {"type": "silent"}

    def kill(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _read_messages(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, suppress(ValueError):  # Killed in mid-line
            for line in lines:
                self._messages.put(json.loads(line))
        self._messages.put({"type": "died"})
