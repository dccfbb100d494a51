"""Engine time per action as a story grows, the server's memory, and what a prompt cache can reuse.

    .venv/bin/python -m benchmarks.engine [--campaign FILE] [--database-url URL]

Engine time runs from the HTTP request to the stored reply, less the stand-in model's time. The
server is warm, the context is 4,000 tokens, and upkeep is drained between actions.
"""

import statistics
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from operator import eq
from uuid import uuid4

from benchmarks.rig import Rig, describe_times, find_p95, make_parser, open_rig, read_lines

CONTEXT_TOKENS = 4_000
WARM_UP_ACTIONS = 10
TIMED_ACTIONS = 100
CACHED_ACTIONS = 200
CACHED_REPLY_LINES = 3
SEEDED_AT_ONCE = 50
SAMPLE_WORLD = "the-late-mr-pell"

Lines = Iterator[tuple[str, str]]


def start_story(rig: Rig, lines: Lines, turns: int, layout: str) -> str:
    """Start an adventure in a world with cards and state, and give it a past of `turns` turns."""
    from django.db import transaction

    from adventures.models import Adventure
    from memory import bank
    from turns import log
    from turns.database import in_batches
    from turns.models import Turn

    start = {"world": SAMPLE_WORLD, "name": uuid4().hex}
    adventure = Adventure.objects.get(pk=rig.call("POST", "/api/v1/adventures/", start)["id"])
    settings = {"context_tokens": CONTEXT_TOKENS, "layout": layout}
    rig.call("PATCH", f"/api/v1/adventures/{adventure.pk}/", settings)
    for batch in in_batches(islice(lines, turns), SEEDED_AT_ONCE):
        past = [Turn(mode=Turn.Mode.REPLY, speaker=speaker, text=text) for speaker, text in batch]
        with transaction.atomic():
            bank.record_turns(log.lock(adventure.story.pk), past, [adventure.narrator])
    rig.drain_upkeep(str(adventure.pk))
    return str(adventure.pk)


def act(rig: Rig, adventure_id: str, lines: Lines, *, reply_lines: int = 1) -> float:
    action = {"mode": "say", "text": next(lines)[1][:1_000]}
    reply = " ".join(text for _, text in islice(lines, reply_lines))[:1_200]
    path = f"/api/game/v1/adventures/{adventure_id}/actions"
    milliseconds = rig.time_reply(path, action, f"The story moves on. {reply}")
    rig.drain_upkeep(adventure_id)
    return milliseconds


def report_engine_time(rig: Rig, lines: Lines, sizes: list[int]) -> None:
    stories = {size: start_story(rig, lines, size, "classic") for size in sizes}
    times: dict[int, list[float]] = {size: [] for size in sizes}
    # The stories take turns, so that the machine's moods fall on all of them alike.
    for _ in range(WARM_UP_ACTIONS + TIMED_ACTIONS):
        for size, adventure_id in stories.items():
            times[size].append(act(rig, adventure_id, lines))
    timed = {size: each[WARM_UP_ACTIONS:] for size, each in times.items()}
    for size in sizes:
        print(f"{size:>7,} turns: {describe_times(timed[size])} (target: p95 under 60 ms)")
    ratio = find_p95(timed[sizes[-1]]) / find_p95(timed[sizes[0]])
    print(f"p95 of the longest over the shortest: {ratio:.2f} (target: at most 1.5)")
    print(f"Resident memory: {rig.measure_memory_mb():.0f} MB (target: under 700 MB)")


def count_repeated(old: str, new: str) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, old, new)))


def report_repeated_share(rig: Rig, lines: Lines) -> None:
    adventure_id = start_story(rig, lines, 300, "cached")
    for _ in range(1 + CACHED_ACTIONS):
        act(rig, adventure_id, lines, reply_lines=CACHED_REPLY_LINES)
    prompts = [call.system + call.prompt for call in rig.model.requests[-1 - CACHED_ACTIONS :]]
    shares = [count_repeated(old, new) / len(new) for old, new in pairwise(prompts)]
    print(f"Repeated start of a cached prompt: {statistics.mean(shares):.1%} (target: 85%)")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, nargs="*", default=[1_000, 10_000])
    arguments = parser.parse_args()
    lines = read_lines(arguments.campaign)
    with open_rig(arguments.database_url) as rig:
        if arguments.turns:
            report_engine_time(rig, lines, arguments.turns)
        if not arguments.database_url:  # It is the same on either database.
            report_repeated_share(rig, lines)


if __name__ == "__main__":
    main()
