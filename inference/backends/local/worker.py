"""The child process. It reads commands and writes messages, one JSON object a line.

Run as `python -m inference.backends.local.worker SOURCE [HUB_ID_TO_FETCH_MEANWHILE]`.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from inference.backends.local.weights import download_weights, find_weights, is_small

# Each holds a whole prompt's attention state, which runs to hundreds of megabytes.
CACHED_PROMPTS = 4


class Worker:
    def __init__(self) -> None:
        # mistralrs logs to standard output, so the messages move to a descriptor of their own.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._stop = threading.Event()

    def serve(self, source: str, wanted_next: str = "") -> None:
        threading.Thread(target=self._read_commands, daemon=True).start()
        folder = find_weights(source) or download_weights(
            source, lambda done, total: self._send("downloading", done=done, total=total)
        )
        if folder is None:
            self._send("download_failed")
            return
        self._send("loading")
        try:
            runner = _load(folder)
        except (ImportError, ValueError, RuntimeError) as error:
            self._send("load_failed", detail=str(error))
            return
        self._send("ready")

        if wanted_next:
            fetch_args = (wanted_next, lambda done, total: None)
            threading.Thread(target=download_weights, args=fetch_args, daemon=True).start()
        while True:
            try:
                self._generate(runner, self._requests.get())
            except (ValueError, RuntimeError) as error:
                self._send("failed", detail=str(error))

    def _generate(self, runner: Any, fields: dict[str, Any]) -> None:
        from mistralrs import ChatCompletionRequest

        request = ChatCompletionRequest(model="default", stream=True, **fields)
        # Letting go of the stream is what stops the engine.
        for chunk in runner.send_chat_completion_request(request):
            if self._stop.is_set():
                self._send("stopped")
                return
            choice = chunk.choices[0]
            self._send("chunk", text=choice.delta.content or "")
            if choice.finish_reason:
                self._send(
                    "ended",
                    cut_off=choice.finish_reason == "length",
                    input_tokens=chunk.usage.prompt_tokens if chunk.usage else 0,
                    output_tokens=chunk.usage.completion_tokens if chunk.usage else 0,
                )
                return
        self._send("failed", detail="its reply broke off")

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


def _load(folder: Path) -> Any:
    from mistralrs import ModelDType, Runner, Which

    # On a CPU, Auto can mean 32-bit weights: the quickest, but twice the size of the download.
    # Quantizing as it loads would save little more memory, and reads prompts much more slowly.
    dtype = ModelDType.Auto if is_small(str(folder)) else ModelDType.BF16
    return Runner(
        Which.Plain(model_id=str(folder), dtype=dtype),  # type: ignore[arg-type]
        prefix_cache_n=CACHED_PROMPTS,
        token_source="none",
    )


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to handle.
    Worker().serve(*sys.argv[1:])
