"""A real server with a stand-in model, and a stopwatch that leaves the model's time out."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any

import django
import psutil

from tests.cluster.rig import Cluster
from tests.cluster.services import Postgres, Redis
from tests.data_template import get_clean_environment
from tests.live_server import LiveServer
from tests.model_server import ModelServer, Reply

POLL_SECONDS = 0.02
BYTES_PER_MB = 1_000_000


@dataclass
class Rig:
    webs: list[LiveServer]
    # Every process of Hearsay's.
    members: list[LiveServer]
    model: ModelServer

    @property
    def server(self) -> LiveServer:
        return self.webs[0]

    def read_warnings(self) -> str:
        lines = [line for each in self.members for line in each.output.splitlines()]
        return "\n".join(line for line in lines if "WARNING" in line or "ERROR" in line)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        answer = self.server.request(method, path, body, token=self.server.token)
        if answer.status >= 300:
            sys.exit(
                f"{method} {path} answered {answer.status}: {answer.text}\n{self.server.output}"
            )
        return answer.json()

    def time_reply(self, path: str, body: Any, reply: str) -> float:
        """Return the milliseconds from request to stored reply, less the model's."""
        self.model.queue(Reply([reply]))
        seen = len(self.model.requests)
        began = time.perf_counter()
        self.call("POST", path, body)
        ended = time.perf_counter()
        call = self.model.requests[seen]
        return (ended - began - ((call.ended_at or ended) - call.started_at)) * 1000

    def drain_upkeep(self, adventure_id: str) -> None:
        path = f"/api/game/v1/adventures/{adventure_id}/upkeep"
        began = time.monotonic()
        while (counts := self.call("GET", path))["pending"]:
            time.sleep(min(1, POLL_SECONDS + (time.monotonic() - began) / 10))
        if counts["failed"]:
            sys.exit(f"Upkeep failed:\n{self.server.output}")

    def measure_memory_mb(self) -> float:
        return psutil.Process(self.server.process.pid).memory_info().rss / BYTES_PER_MB


def use_settings(**variables: str) -> None:
    """Give this process these variables, in place of the developer's own data and keys."""
    clean = get_clean_environment()
    os.environ.clear()
    os.environ.update(clean | variables, DJANGO_SETTINGS_MODULE="config.settings")


@contextmanager
def open_rig(
    database_url: str | None,
    *,
    upkeep_model: str = "none",
    cluster: bool = False,
    variables: dict[str, str] | None = None,
) -> Iterator[Rig]:
    """Start both servers, and set Django up on the same data so that a benchmark can fill it."""
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model, ExitStack() as stack:
        env = model.environment("anthropic") | {
            "HEARSAY_UPKEEP_MODEL": upkeep_model,
            "HEARSAY_EMBEDDER": "",
            "HEARSAY_RATE_LIMITS": "off",
            "DATABASE_URL": database_url or "",
            **(variables or {}),
        }
        if cluster:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            del env["DATABASE_URL"]
            running = stack.enter_context(Cluster(folder, postgres.url, redis.url, env))
            rig = Rig(running.webs, running.members, model)
        else:
            server = stack.enter_context(LiveServer(folder, env))
            rig = Rig([server], [server], model)
        use_settings(**rig.server.env)
        django.setup()
        yield rig


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--campaign",
        type=Path,
        help="a file with a JSON object {speaker, text} on each line; made-up text without it",
    )
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    return parser


def read_lines(campaign: Path | None) -> Iterator[tuple[str, str]]:
    """Yield a speaker and a text, without end."""
    if campaign:
        rows = map(json.loads, campaign.read_text(encoding="utf-8").splitlines())
        yield from cycle((row["speaker"], row["text"]) for row in rows if row["text"].strip())
    rng = Random(0)
    words = ["".join(rng.choices("aeioulmnrstkdb", k=rng.randint(2, 8))) for _ in range(5_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    while True:
        text = " ".join(rng.choices(words, weights, k=rng.randint(5, 40)))
        yield rng.choice(["Ash", "Birch"]), f"{text.capitalize()}."


def find_p95(milliseconds: list[float]) -> float:
    return statistics.quantiles(milliseconds, n=20)[-1]


def describe_times(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.1f} ms, p95 {find_p95(milliseconds):.1f} ms"
