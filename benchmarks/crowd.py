"""Many players and one character: twenty at once, and a thousand with their memories.

    .venv/bin/python -m benchmarks.crowd [--campaign FILE] [--database-url URL]

Engine time is measured as in `benchmarks.engine`.
"""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from benchmarks.chat import start_with_npc
from benchmarks.rig import Rig, describe_times, find_p95, make_parser, open_rig, read_lines
from tests.model_server import Reply

AT_ONCE = 20
ROUNDS = 5
MODEL_SECONDS = 2
MEMORIES_EACH = 100
# Events repeat after so many, and their vectors are then reused.
DISTINCT_EVENTS = 3_000
WARM_UP_CHATS = 10
TIMED_CHATS = 100

Lines = Iterator[tuple[str, str]]


def report_at_once(rig: Rig, lines: Lines) -> None:
    adventure_id, npc = start_with_npc(rig)
    rig.time_reply(f"{npc}/chat", {"player_id": "first", "text": "Hello."}, "Welcome.")
    rig.model.default = Reply(["Good evening."], delay_seconds=MODEL_SECONDS)

    def chat(number: int, text: str) -> tuple[float, bool]:
        began = time.perf_counter()
        line = {"player_id": f"player-{number}", "text": text[:1_000], "timeout_ms": 5_000}
        degraded = rig.call("POST", f"{npc}/chat", line)["degraded"]
        return time.perf_counter() - began, degraded

    slowest, degraded = [], 0
    for _ in range(ROUNDS):
        rig.drain_upkeep(adventure_id)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            texts = [text for _, text in islice(lines, AT_ONCE)]
            answers = list(pool.map(chat, range(AT_ONCE), texts))
        slowest.append(max(seconds for seconds, _ in answers))
        degraded += sum(was for _, was in answers)
    shown = ", ".join(f"{seconds:.2f}" for seconds in slowest)
    print(f"Slowest of {AT_ONCE} at once: {shown} s; {degraded} degraded (target: 4 s; none)")


def fill(rig: Rig, events: Iterator[dict[str, str]], players: int) -> tuple[str, str]:
    adventure_id, npc = start_with_npc(rig)
    for number in range(players):
        past = {"player_id": f"player-{number}", "events": list(islice(events, MEMORIES_EACH))}
        rig.call("POST", f"{npc}/observe", past)
    rig.drain_upkeep(adventure_id)
    return adventure_id, npc


def report_scale(rig: Rig, lines: Lines, players: int) -> None:
    events = cycle([{"speaker": s, "text": text} for s, text in islice(lines, DISTINCT_EVENTS)])
    adventures = {size: fill(rig, events, size) for size in (1, players)}
    times: dict[int, list[float]] = {size: [] for size in adventures}
    for number in range(WARM_UP_CHATS + TIMED_CHATS):
        for size, (adventure_id, npc) in adventures.items():
            # In the crowd, each chat is with a player whose memories are in no cache yet.
            line = {"player_id": f"player-{number % size}", "text": next(lines)[1][:1_000]}
            times[size].append(
                rig.time_reply(f"{npc}/chat", line, f"Well. {next(lines)[1][:1_200]}")
            )
            rig.drain_upkeep(adventure_id)
    alone, crowded = (each[WARM_UP_CHATS:] for each in times.values())
    print(f"One player, {MEMORIES_EACH} memories: {describe_times(alone)}")
    print(f"{players:,} players, {players * MEMORIES_EACH:,} memories: {describe_times(crowded)}")
    print(
        f"Ratio: {statistics.median(crowded) / statistics.median(alone):.2f} at the median, "
        f"{find_p95(crowded) / find_p95(alone):.2f} at p95 (target: at most 1.5)"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--players", type=int, default=1_000)
    arguments = parser.parse_args()
    lines = read_lines(arguments.campaign)
    with open_rig(arguments.database_url) as rig:
        report_at_once(rig, lines)
        report_scale(rig, lines, arguments.players)


if __name__ == "__main__":
    main()
