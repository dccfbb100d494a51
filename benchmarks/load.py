"""Many open pages, and actions at a steady rate, on a model that streams at a realistic pace.

    .venv/bin/python -m benchmarks.load [--cluster] [--gossip] [--rate 5] [--seconds 600]

Each player has a story with the narrator, and a socket that says its page is on screen. `--gossip`
plays the sample world instead, whose characters witness, gossip and tick. Actions are evenly
spaced, and don't wait for earlier ones. Engine time runs from the request to the first chunk on
the socket, less the model's wait.
`--cluster` starts PostgreSQL, Redis, two web processes, a worker and beat; see `docs/cluster.md`.
"""

import asyncio
import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from itertools import cycle, islice
from uuid import uuid4

import httpx2
import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.engine import SAMPLE_WORLD
from benchmarks.rig import BYTES_PER_MB, Rig, describe_times, make_parser, open_rig, read_lines
from tests.model_server import Reply

# Forty tokens a second, near enough.
WORD_SECONDS = 0.03
REPLY_WORDS = 60
HERE_SECONDS = 15
SAMPLE_SECONDS = 2
PATIENCE_SECONDS = 300


@dataclass
class Page:
    adventure_id: str
    conversation: int
    socket: ClientConnection
    first_chunks: dict[int, float] = field(default_factory=dict)
    endings: dict[int, str] = field(default_factory=dict)

    async def listen(self) -> None:
        async for frame in self.socket:
            event = json.loads(frame)
            if event["type"] == "chunk":
                self.first_chunks.setdefault(event["reply_id"], time.perf_counter())
            elif event["type"] in ("done", "error"):
                self.endings[event["reply_id"]] = event.get("code", "done")

    async def stay(self, delay_seconds: float) -> None:
        await asyncio.sleep(delay_seconds)
        while True:
            await self.socket.send(json.dumps({"type": "here", "conversation": self.conversation}))
            await asyncio.sleep(HERE_SECONDS)


@dataclass
class Run:
    rig: Rig
    client: httpx2.AsyncClient
    outcomes: Counter[str] = field(default_factory=Counter)
    engine_ms: list[float] = field(default_factory=list)
    acknowledged: list[int] = field(default_factory=list)
    backlog: list[int] = field(default_factory=list)
    memory_mb: list[float] = field(default_factory=list)

    async def act(self, page: Page, url: str, text: str) -> None:
        began = time.perf_counter()
        try:
            answer = await self.client.post(
                f"{url}/api/game/v1/adventures/{page.adventure_id}/actions",
                json={"mode": "say", "text": text, "request_id": uuid4().hex},
                headers={"Prefer": "respond-async"},
            )
        except httpx2.HTTPError as error:
            self.outcomes[type(error).__name__] += 1
            return
        if answer.status_code != httpx2.codes.ACCEPTED:
            wait = " with Retry-After" * ("Retry-After" in answer.headers)
            self.outcomes[f"{answer.status_code}{wait}"] += 1
            return
        self.acknowledged.append(answer.json()["action_id"])
        reply_id = answer.json()["reply_id"]
        while reply_id not in page.endings and time.perf_counter() - began < PATIENCE_SECONDS:  # noqa: ASYNC110
            await asyncio.sleep(0.5)
        self.outcomes[page.endings.get(reply_id, "no ending")] += 1
        if reply_id in page.first_chunks:
            self.engine_ms.append((page.first_chunks[reply_id] - began - WORD_SECONDS) * 1000)

    async def sample(self) -> None:
        while True:
            self.backlog.append(await asyncio.to_thread(count_backlog))
            self.memory_mb.append(
                sum(each.memory_info().rss for each in self.processes) / BYTES_PER_MB
            )
            await asyncio.sleep(SAMPLE_SECONDS)

    @property
    def processes(self) -> list[psutil.Process]:
        return [psutil.Process(each.process.pid) for each in self.rig.members]

    def measure_cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self.processes)


def count_backlog() -> int:
    from turns.models import Job

    return Job.objects.filter(periodic=False).count()


async def drain_upkeep() -> float:
    began = time.perf_counter()
    while await asyncio.to_thread(count_backlog) and time.perf_counter() < began + PATIENCE_SECONDS:  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    return time.perf_counter() - began


def count_answered(action_ids: list[int]) -> tuple[int, int]:
    from turns.models import Turn

    actions = Turn.objects.filter(pk__in=action_ids)
    return actions.count(), actions.filter(replies__unprompted=False).distinct().count()


async def open_page(run: Run, url: str, start: dict[str, str], stack: AsyncExitStack) -> Page:
    started = await run.client.post(f"{url}/api/v1/adventures/", json=start)
    adventure_id = started.json()["id"]
    status = await run.client.get(f"{url}/api/v1/adventures/{adventure_id}/conversation/")
    address = f"{url.replace('http', 'ws')}/ws/adventures/{adventure_id}/"
    opening = connect(
        address, subprotocols=["bearer", run.rig.server.token], proxy=None, ping_interval=None
    )
    return Page(adventure_id, status.json()["id"], await stack.enter_async_context(opening))


async def play(
    run: Run, pages: list[Page], texts: Iterator[str], rate: float, seconds: float
) -> None:
    # In a cluster, each action goes to another process than the one that holds its socket.
    urls = [web.url for web in run.rig.webs]
    seats = cycle((page, urls[(number + 1) % len(urls)]) for number, page in enumerate(pages))
    began = time.perf_counter()
    async with asyncio.TaskGroup() as actions:
        for number in range(round(rate * seconds)):
            await asyncio.sleep(began + number / rate - time.perf_counter())
            actions.create_task(run.act(*next(seats), next(texts)))


async def measure(
    run: Run, pages: list[Page], texts: Iterator[str], rate: float, seconds: float
) -> None:
    cpu_before, sampling = run.measure_cpu_seconds(), asyncio.create_task(run.sample())
    await play(run, pages, texts, rate, seconds)
    sampling.cancel()
    catching_up_seconds = await drain_upkeep()
    stored, answered = await asyncio.to_thread(count_answered, run.acknowledged)
    cpu_ms = (run.measure_cpu_seconds() - cpu_before) * 1000 / len(run.acknowledged)
    print(f"\n{rate:g} actions a second for {seconds:g} s: {dict(run.outcomes)}")
    print(f"Acknowledged {len(run.acknowledged)}, stored {stored}, answered {answered}")
    print(f"Sockets still open: {sum(page.socket.close_code is None for page in pages)}")
    print(f"Before the first chunk: {describe_times(run.engine_ms)} (target: p95 under 250 ms)")
    print(f"Jobs waiting, by fifths of the run: {describe_fifths(run.backlog)}")
    print(f"Memory in MB, by fifths of the run: {describe_fifths(run.memory_mb)}")
    print(f"Upkeep was done {catching_up_seconds:.0f} s after the last reply")
    print(f"Hearsay's processor time, with upkeep and ticks: {cpu_ms:.0f} ms an action", flush=True)


def describe_fifths(samples: list[int] | list[float]) -> str:
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    return ", ".join(f"{statistics.mean(fifth):.0f}" for fifth in fifths)


async def run_all(
    rig: Rig,
    texts: Iterator[str],
    start: dict[str, str],
    sockets: int,
    stages: list[tuple[float, float]],
) -> None:
    client = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {rig.server.token}"},
        limits=httpx2.Limits(max_connections=None),
        timeout=PATIENCE_SECONDS,
        trust_env=False,
    )
    async with client, AsyncExitStack() as stack:
        urls = islice(cycle(web.url for web in rig.webs), sockets)
        pages = [await open_page(Run(rig, client), url, start, stack) for url in urls]
        await drain_upkeep()
        tasks = [asyncio.create_task(page.listen()) for page in pages]
        for number, page in enumerate(pages):
            tasks.append(asyncio.create_task(page.stay(HERE_SECONDS * number / sockets)))
        await play(Run(rig, client), pages, texts, rate=1, seconds=HERE_SECONDS)
        for rate, seconds in stages:
            await measure(Run(rig, client), pages, texts, rate, seconds)
        for task in tasks:
            task.cancel()


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--gossip", action="store_true")
    parser.add_argument("--sockets", type=int, default=200)
    parser.add_argument("--rate", type=float, nargs="+", default=[5], help="one for each stage")
    parser.add_argument(
        "--seconds", type=float, nargs="+", default=[600], help="one for each stage"
    )
    arguments = parser.parse_args()
    stages = list(zip(arguments.rate, arguments.seconds, strict=True))
    start = {"world": SAMPLE_WORLD} if arguments.gossip else {"premise": "A long road."}
    texts = (text[:1_000] for _, text in read_lines(arguments.campaign))
    words = (word for _, text in read_lines(arguments.campaign) for word in text.split())
    replies = cycle([" ".join(islice(words, REPLY_WORDS)) for _ in range(2_000)])
    with open_rig(arguments.database_url, cluster=arguments.cluster) as rig:
        rig.model.default = lambda _: Reply(
            f"The story moves on. {next(replies)}.", delay_seconds=WORD_SECONDS
        )
        asyncio.run(run_all(rig, texts, start, arguments.sockets, stages))
        print(rig.read_warnings())


if __name__ == "__main__":
    main()
