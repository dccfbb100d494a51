"""The child process that runs scripts, each in a new engine that has no files and no network.

It is run by its path, and imports nothing of Hearsay's. A request is a line of JSON with the
limits and the source's length, another with the argument of `globals.js`, and then the source.
The answer is one line.
"""

import faulthandler
import json
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import quickjs

GLOBALS = Path(__file__).with_name("globals.js").read_text(encoding="utf-8")
# The engine gives all code one file name. A script starts below the globals, so that a line's
# number tells whose it is.
LINES_ABOVE = GLOBALS.count("\n") + 1
THREAD_STACK_BYTES = 16 * 2**20
ERROR_CHARACTERS = 5_000


def run(limits: dict[str, Any], source: str, given: str) -> bytes:
    engine = quickjs.Context()
    engine.set_memory_limit(limits["memory"])
    engine.set_max_stack_size(limits["stack"])
    engine.set_time_limit(limits["seconds"])
    report = None
    try:
        report = engine.eval(GLOBALS)(engine.parse_json(given))
        return report("finish", engine.eval("\n" * LINES_ABOVE + source)).encode()
    except Exception as error:
        failure = {"thrown": str(error)[:ERROR_CHARACTERS], "lines_above": LINES_ABOVE}
        with suppress(Exception):  # It may have no memory left.
            failure["log"] = json.loads(report("log")) if report else []
        return json.dumps(failure, ensure_ascii=False).encode(errors="replace")


def serve() -> None:
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    answer = b"ready"
    while True:
        answers.write(answer + b"\n")
        answers.flush()
        if not (line := requests.readline()):
            return
        limits, given = json.loads(line), requests.readline().decode()
        source = requests.read(limits["source_bytes"]).decode()
        # In case the server has died, and can't kill this process.
        faulthandler.dump_traceback_later(2 * limits["seconds"], exit=True)
        answer = run(limits, source, given)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    if sys.platform != "win32":
        import resource

        # Even through a fault in the engine, no file or socket can be opened.
        for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_CORE):
            resource.setrlimit(limit, (0, 0))
    # On Windows, the main thread's stack is smaller than the engine's limit.
    threading.stack_size(THREAD_STACK_BYTES)
    thread = threading.Thread(target=serve)
    thread.start()
    thread.join()
