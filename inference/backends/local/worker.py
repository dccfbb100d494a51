"""The child process. It reads commands and writes messages, one JSON object a line.

Run as `python -m inference.backends.local.worker SOURCE [HUB_ID_TO_FETCH_MEANWHILE]`.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

from inference.backends.local.process import Message
from inference.backends.local.weights import download_weights, find_weights

LAST_MESSAGES = {"ended", "failed", "stopped"}


class Runner(Protocol):
    @property
    def window_tokens(self) -> int | None: ...

    def generate(self, fields: dict[str, Any], send: Callable[[Message], bool]) -> None: ...


class Worker:
    def __init__(self) -> None:
        # An engine may log to standard output, so the messages move to a descriptor of their own.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._stop = threading.Event()

    def serve(self, source: str, wanted_next: str = "") -> None:
        threading.Thread(target=self._read_commands, daemon=True).start()
        weights = find_weights(source) or download_weights(
            source, lambda done, total: self._send("downloading", done=done, total=total)
        )
        if weights is None:
            self._send("download_failed")
            return
        try:
            runner = self._load(weights)
        except ModuleNotFoundError as error:
            self._send("load_failed", detail=f"it needs {error.name}, which isn't installed here")
            return
        except (ImportError, KeyError, OSError, RuntimeError, ValueError) as error:
            self._send("load_failed", detail=str(error))
            return
        self._send("ready", window_tokens=runner.window_tokens)

        if wanted_next:
            fetch_args = (wanted_next, lambda done, total: None)
            threading.Thread(target=download_weights, args=fetch_args, daemon=True).start()
        while True:
            self._generate(runner, self._requests.get())

    def _load(self, weights: Path) -> Runner:
        from inference.backends.local.conversion import can_convert, convert

        if weights.is_dir() and can_convert(weights):
            weights = convert(weights, lambda done: self._send("converting", fraction=done))
        self._send("loading")
        if weights.is_dir():
            from inference.backends.local.mistral_rs import MistralRs

            return MistralRs(weights)
        from inference.backends.local.llama_cpp import LlamaCpp

        return LlamaCpp(weights)

    def _generate(self, runner: Runner, fields: dict[str, Any]) -> None:
        """Answer a request with messages, of which exactly one is among `LAST_MESSAGES`."""
        is_over = False

        def send(message: Message) -> bool:
            nonlocal is_over
            if not is_over:
                message = {"type": "stopped"} if self._stop.is_set() else message
                is_over = message["type"] in LAST_MESSAGES
                self._send(message.pop("type"), **message)
            return is_over

        runner.generate(fields, send)
        send({"type": "failed", "detail": "its reply broke off"})

    def _read_commands(self) -> None:
        # A copy, because a blocked read of `sys.stdin` itself aborts an ordinary exit.
        for line in os.fdopen(os.dup(sys.stdin.fileno()), "rb"):
            command = json.loads(line)
            if command["type"] == "stop":
                self._stop.set()
            else:
                self._stop.clear()
                self._requests.put(command["fields"])
        os._exit(0)  # The server is gone. Don't outlive it to finish a download or a reply.

    def _send(self, kind: str, **fields: Any) -> None:
        self._output.write(json.dumps({"type": kind, **fields}).encode() + b"\n")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to handle.
    Worker().serve(*sys.argv[1:])
