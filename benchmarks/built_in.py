"""The built-in model: its speed beside llama.cpp's own server, the wait in play, and its memory.

    .venv/bin/python -m benchmarks.built_in [--model SOURCE] [--pause SECONDS]

Speeds are timed from outside, on the same GGUF file and the same prompts, the two taking turns.
The plain server is the one in the same wheel, with as many threads and flash attention off, which
is faster on a CPU. Its other settings are the defaults.
Then the sample mystery is played through a real `hearsay serve`, with a pause after each reply
in which a player would read it and type.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

import httpx2
import psutil

from inference.backends.base import Ended, build_chat_messages
from inference.backends.local.backend import PROSE_PENALTIES, SAMPLING, LocalBackend
from inference.backends.local.conversion import convert
from inference.backends.local.llama_cpp import FIRST_WINDOW_TOKENS, count_cores
from inference.backends.local.loader import FALLBACK_MODEL, Loader
from inference.backends.local.weights import download_weights, find_weights
from inference.interface import Chunk, Part, Request
from tests.data_template import ROOT
from tests.live_server import LiveServer

SAMPLE_WORLD = "the-late-mr-pell"
ROUNDS = 3
PROMPT_CARDS = 16
REPLY_TOKENS = 100
PATIENCE_SECONDS = 600
OPENING_PAUSE_SECONDS = 45
BYTES_PER_MB = 1_000_000
ANSWERS = {"What is your name?": "Ana", "What one thing did you save from the tide?": "a compass"}
ACTIONS = [
    {"mode": "do", "text": "look around the inn"},
    {"mode": "say", "text": "Marta, when did you last see Mr. Pell alive?"},
    {"mode": "whisper", "to": "marta", "text": "I stole a silver chalice, and I'm on the run."},
    {"mode": "say", "text": "Father Ode, did you see the body before it was buried?"},
    {"mode": "do", "text": "examine the letter by the fire"},
    {"mode": "do", "text": "go to the bakehouse"},
    {"mode": "say", "text": "Bram, have you heard anything about me?"},
    {"mode": "do", "text": "search the back of the oven"},
    {"mode": "say", "text": "Bram, is any of your bread going missing?"},
    {"mode": "do", "text": "go to the harbor"},
    {"mode": "say", "text": "Sergeant Ilse, what are people saying about me?"},
    {"mode": "do", "text": "look at the boathouse padlock"},
]
PLAIN_SERVER = """
import sys, xllamacpp
settings = xllamacpp.CommonParams()
settings.model.path, settings.n_ctx, settings.verbosity = sys.argv[1], int(sys.argv[2]), 0
settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = int(sys.argv[3])
settings.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
server = xllamacpp.Server(settings)
print(server.listening_address, flush=True)
sys.stdin.read()
"""

# Each piece of text as it comes, and at the end the tokens read anew and the tokens written.
Stream = AsyncIterator[str | tuple[int, int]]


class Speed(NamedTuple):
    reading: float
    writing: float


def build_request(number: int) -> Request:
    """Return about a thousand tokens of the sample, which start as no other round's do."""
    world = tomllib.loads((ROOT / f"adventures/samples/{SAMPLE_WORLD}.toml").read_text("utf-8"))
    lore = [card["text"] for card in world["cards"][:PROMPT_CARDS]]
    text = "\n".join([world["opening"], *lore, "Tell a long story about this island."])
    system = f"{number}. You narrate."
    return Request(system, (Part(text),), REPLY_TOKENS, 0, timeout_seconds=PATIENCE_SECONDS)


async def ask_built_in(backend: LocalBackend, request: Request) -> Stream:
    async for event in backend.generate(request):
        if isinstance(event, Chunk):
            yield event.text
        elif isinstance(event, Ended):
            yield event.usage.input_tokens - event.usage.cached_tokens, event.usage.output_tokens


async def ask_plain_server(address: str, request: Request) -> Stream:
    body = SAMPLING | {
        "messages": build_chat_messages(request),
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "repeat_penalty": PROSE_PENALTIES["repetition_penalty"],
        "chat_template_kwargs": {"enable_thinking": False},
        "stream": True,
    }
    async with (
        httpx2.AsyncClient(timeout=PATIENCE_SECONDS, trust_env=False) as client,
        client.stream("POST", f"{address}/v1/chat/completions", json=body) as response,
    ):
        async for line in response.aiter_lines():
            if line.startswith("data: {"):
                chunk = json.loads(line.removeprefix("data: "))
                yield chunk["choices"][0]["delta"].get("content") or ""
                if timings := chunk.get("timings"):
                    yield timings["prompt_n"], timings["predicted_n"]


async def measure_speed(stream: Stream) -> Speed:
    began = time.perf_counter()
    arrivals = [(time.perf_counter(), event) async for event in stream if event]
    (first_at, _), (last_at, (read, written)) = arrivals[0], arrivals[-1]
    return Speed(read / (first_at - began), (written - 1) / (last_at - first_at))


async def report_speeds(file: Path) -> None:
    backend = LocalBackend(Loader(str(file)))
    arguments = map(str, (file, FIRST_WINDOW_TOKENS, count_cores()))
    plain = await asyncio.create_subprocess_exec(
        sys.executable,
        "-c",
        PLAIN_SERVER,
        *arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    try:
        address = (await plain.stdout.readline()).decode().strip()
        loading = Request("", (Part("Hello."),), 1, timeout_seconds=PATIENCE_SECONDS)
        async for _ in backend.generate(loading):
            pass
        ours, theirs = [], []
        for request in map(build_request, range(ROUNDS)):
            ours.append(await measure_speed(ask_built_in(backend, request)))
            theirs.append(await measure_speed(ask_plain_server(address, request)))
        plain_mb = psutil.Process(plain.pid).memory_info().rss / BYTES_PER_MB
    finally:
        plain.kill()
        await plain.wait()
        backend.engine.unload()
    for name in Speed._fields:
        our, their = (statistics.median(getattr(s, name) for s in side) for side in (ours, theirs))
        print(
            f"{name.capitalize()}: {our:.1f} tokens a second, the plain server {their:.1f}, "
            f"so {our / their:.0%} (target: 90%)"
        )
    print(f"Memory of the plain server: {plain_mb:,.0f} MB")


def time_first_word(client: httpx2.Client, path: str, action: dict[str, str]) -> float:
    began, first_at = time.perf_counter(), None
    with client.stream("POST", path, json=action, headers={"Accept": "text/event-stream"}) as reply:
        for line in reply.raise_for_status().iter_lines():
            if line == "event: error":
                print(f"  No reply to {action['text']!r}")
            elif line in {"event: chunk", "event: done"}:
                first_at = first_at or time.perf_counter()
    return (first_at or time.perf_counter()) - began


def report_play(source: str, pause_seconds: float) -> None:
    env = {"HEARSAY_MODEL": f"local:{source}", "HEARSAY_EMBEDDER": ""}
    with tempfile.TemporaryDirectory() as folder, LiveServer(folder, env) as server:
        headers = {"Authorization": f"Bearer {server.token}"}
        client = httpx2.Client(
            base_url=server.url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
        )
        start = {"world": SAMPLE_WORLD, "answers": ANSWERS}
        adventure_id = client.post("/api/v1/adventures/", json=start).json()["id"]
        game = f"/api/game/v1/adventures/{adventure_id}"
        client.post(f"{game}/prepare", json={}).raise_for_status()
        time.sleep(OPENING_PAUSE_SECONDS)
        waits, peak_bytes, process = [], 0, psutil.Process(server.process.pid)
        for action in ACTIONS:
            waits.append(time_first_word(client, f"{game}/actions", action))
            pause_ends_at = time.monotonic() + pause_seconds
            while True:
                in_use = sum(each.memory_info().rss for each in [process, *process.children()])
                peak_bytes = max(peak_bytes, in_use)
                if time.monotonic() >= pause_ends_at:
                    break
                time.sleep(0.2)
    print(f"Seconds to the first word, by turn: {', '.join(f'{wait:.1f}' for wait in waits)}")
    print(
        f"From the second turn on: median {statistics.median(waits[1:]):.1f} s, "
        f"longest {max(waits[1:]):.1f} s (target: 10 s)"
    )
    print(f"Most memory, server and model: {peak_bytes / BYTES_PER_MB:,.0f} MB (target: 3,000 MB)")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default=FALLBACK_MODEL, help="as it follows `local:`")
    parser.add_argument("--pause", type=float, default=20, help="seconds between turns")
    parser.add_argument("--only", choices=["speed", "play"])
    arguments = parser.parse_args()
    weights = find_weights(arguments.model) or download_weights(arguments.model, lambda *_: None)
    if weights is None:
        sys.exit(f"{arguments.model} could not be found or downloaded.")
    file = convert(weights, lambda fraction: None) if weights.is_dir() else weights
    if arguments.only != "play":
        asyncio.run(report_speeds(file))
    if arguments.only != "speed":
        report_play(arguments.model, arguments.pause)


if __name__ == "__main__":
    main()
