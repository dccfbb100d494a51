"""Time from `./run` to a served page on a second start, and the idle server's memory and CPU.

    .venv/bin/python -m benchmarks.startup [--starts N]

No action is played, so the built-in model is never loaded.
"""

import argparse
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from tests.live_server import ROOT, LiveServer

IDLE_SECONDS = 5
BYTES_PER_MB = 1_000_000


@dataclass
class Start:
    seconds_to_page: float
    memory_mb: float
    idle_cpu_percent: float


def measure_start(server: LiveServer) -> Start:
    began = time.perf_counter()
    with server:
        page = server.request("GET", "/accounts/login/")
        seconds_to_page = time.perf_counter() - began
        if page.status != 200:
            sys.exit(f"The page answered {page.status}:\n{server.output}")
        process = psutil.Process(server.process.pid)
        idle_cpu_percent = process.cpu_percent(interval=IDLE_SECONDS)
        resident = sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
    return Start(seconds_to_page, resident / BYTES_PER_MB, idle_cpu_percent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    count = parser.parse_args().starts
    with tempfile.TemporaryDirectory() as folder:
        server = LiveServer(folder, command=[sys.executable, str(ROOT / "run")])
        first, *later = (measure_start(server) for _ in range(1 + count))

    seconds = [start.seconds_to_page for start in later]
    print(f"First start, new data folder: {first.seconds_to_page:.2f} s")
    print(
        f"Second start, {count} runs: median {statistics.median(seconds):.2f} s, "
        f"slowest {max(seconds):.2f} s (target 5 s)"
    )
    print(f"Resident memory: {max(start.memory_mb for start in later):.0f} MB (target 700 MB)")
    print(f"Idle CPU: {statistics.median(s.idle_cpu_percent for s in later):.1f}% of one core")


if __name__ == "__main__":
    main()
