"""What a world's script adds to a turn, and how soon a runaway one is stopped.

    .venv/bin/python -m benchmarks.scripts [FOLDER ...]

A folder holds a script's `library.js`, `input.js`, `context.js` and `output.js`. A real server on
SQLite plays a world with no script, one with a small script and one for each folder, turn about,
against a stand-in model that answers at once. Processor time is that of the server and its
children, from the request until upkeep is done. A script that makes a card with "enable" in its
title, as Auto-Cards does, is switched on through that card.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from tests.counted_server import CountedServer
from tests.model_server import ModelServer

WARM_UP_TURNS = 3
REPLY = "The road bends toward Greyhaven, and rain sweeps over the hills. " * 4
SMALL = {
    "input": "state.turns = (state.turns ?? 0) + 1; ({text})",
    "context": "({text: `${text}\\n[It is turn ${state.turns}.]`})",
    "output": "({text: `${text}\\nTurn ${state.turns}`})",
}
RUNAWAYS = {
    "A loop": "for (;;) {}",
    "A memory bomb": "for (const all = []; ; ) all.push({n: all.length})",
    "Deep recursion": "(function down() { down() })()",
    "A slow native call": "[].reverse.call({length: 2 ** 53 - 1})",
    "A huge result": "({text: 'x'.repeat(2e7)})",
}

_numbers = count()


def start_story(server: CountedServer, texts: dict[str, str]) -> str:
    slug = f"world-{next(_numbers)}"
    server.call("POST", "/api/v1/worlds/", {"slug": slug, "name": slug, "opening": "You set out."})
    server.call("PUT", f"/api/v1/worlds/{slug}/scripts/", texts)
    return server.call("POST", "/api/v1/adventures/", {"world": slug})["id"]


def play(server: CountedServer, story: str, *, fails: bool = False) -> float:
    """Take a turn, and return its milliseconds."""
    started = time.perf_counter()
    action = {"mode": "do", "text": "walk on"}
    reply = server.call("POST", f"/api/game/v1/adventures/{story}/actions", action)
    assert fails == any("script failed" in each for each in reply["warnings"]), reply
    return (time.perf_counter() - started) * 1000


def switch_on(server: CountedServer, story: str) -> None:
    path = f"/api/v1/adventures/{story}/script-cards/"
    for card in server.call("GET", path)["results"]:
        if "enable" in card["title"].lower():
            entry = card["entry"].replace("false", "true")
            server.call("PATCH", f"{path}{card['id']}/", {"entry": entry})


def measure_processor_ms(server: CountedServer) -> float:
    process = psutil.Process(server.process.pid)
    seconds = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds * 1000


def compare(server: CountedServer, scripts: dict[str, dict[str, str]], turns: int) -> None:
    stories = {name: start_story(server, texts) for name, texts in scripts.items()}
    rows: dict[str, list[tuple[float, float]]] = {name: [] for name in stories}
    for story in stories.values():
        play(server, story)
        switch_on(server, story)
    for _ in range(WARM_UP_TURNS + turns):
        for name, story in stories.items():
            before, waited = measure_processor_ms(server), play(server, story)
            server.drain_upkeep()
            rows[name].append((waited, measure_processor_ms(server) - before))
    print("| Script | Median ms for a turn | Mean processor ms |")
    for name, measured in rows.items():
        waits, costs = zip(*measured[WARM_UP_TURNS:], strict=True)
        print(f"| {name} | {statistics.median(waits):.0f} | {statistics.mean(costs):.0f} |")


def stop_runaways(server: CountedServer) -> None:
    other = start_story(server, SMALL)
    print("| Runaway | ms until stopped | ms for its turn | Other turns meanwhile |")
    for name, source in RUNAWAYS.items():
        story, played = start_story(server, {"input": source}), 0
        with ThreadPoolExecutor(1) as pool:
            stuck = pool.submit(play, server, story, fails=True)
            while not stuck.done():
                play(server, other)
                played += 1
        turns = f"/api/v1/adventures/{story}/turns/"
        reply = server.call("GET", turns)["results"][-1]
        [run] = server.call("GET", f"{turns}{reply['id']}/context/")["scripts"]
        print(f"| {name} | {run['milliseconds']} | {stuck.result():.0f} | {played} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    scripts = {"None": {}, "Small": SMALL} | {
        str(folder): {f.stem.lower(): f.read_text(encoding="utf-8") for f in folder.glob("*.js")}
        for folder in options.folders
    }
    with tempfile.TemporaryDirectory() as folder, ModelServer(REPLY) as model:
        env = {"HEARSAY_UPKEEP_MODEL": "none", "HEARSAY_PLAYER_RATE": "10000"}
        with CountedServer(folder, model.environment() | env) as server:
            compare(server, scripts, options.turns)
            stop_runaways(server)


if __name__ == "__main__":
    main()
