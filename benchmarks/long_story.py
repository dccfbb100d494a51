"""Opening and playing a very long story, and the storage that it takes.

    .venv/bin/python -m benchmarks.long_story [--campaign FILE] [--database-url URL]

Acting is measured as in `benchmarks.engine`. Opening is the reads that the play page needs before
it shows the story. The past repeats its lines, so that their vectors are reused.
"""

import time
from itertools import cycle, islice

from benchmarks.engine import Lines, act, start_story
from benchmarks.rig import BYTES_PER_MB, Rig, describe_times, make_parser, open_rig, read_lines

DISTINCT_LINES = 10_000
WARM_UP_ACTIONS = 3
TIMED_ACTIONS = 100
OPENING_READS = ("", "conversation/", "turns/?order=newest&limit=50")


def measure_database_mb() -> float:
    from django.db import connection

    queries = {
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with connection.cursor() as cursor:
        cursor.execute(queries[connection.vendor])
        return cursor.fetchone()[0] / BYTES_PER_MB


def open_story(rig: Rig, adventure_id: str) -> float:
    began = time.perf_counter()
    for path in OPENING_READS:
        rig.call("GET", f"/api/v1/adventures/{adventure_id}/{path}")
    return (time.perf_counter() - began) * 1000


def report_times(rig: Rig, lines: Lines, stories: dict[int, str]) -> None:
    opening: dict[int, list[float]] = {size: [] for size in stories}
    acting: dict[int, list[float]] = {size: [] for size in stories}
    before_mb, rounds = measure_database_mb(), WARM_UP_ACTIONS + TIMED_ACTIONS
    for _ in range(rounds):
        for size, adventure_id in stories.items():
            opening[size].append(open_story(rig, adventure_id))
            acting[size].append(act(rig, adventure_id, lines))
    for size in stories:
        print(f"{size:>7,} turns, opening: {describe_times(opening[size][WARM_UP_ACTIONS:])}")
        print(f"{size:>7,} turns, acting: {describe_times(acting[size][WARM_UP_ACTIONS:])}")
        print(f"{size:>7,} turns, first action after a restart: {acting[size][0]:.0f} ms")
    played_kb = (measure_database_mb() - before_mb) * 1000 / (rounds * len(stories))
    print(f"A played action, with its reply, rumors and stored prompt: {played_kb:.0f} kB")
    print(f"Resident memory: {rig.measure_memory_mb():.0f} MB")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    lines = cycle(list(islice(read_lines(arguments.campaign), DISTINCT_LINES)))
    with open_rig(arguments.database_url) as rig:
        stories = {}
        for size in arguments.turns:
            before = measure_database_mb()
            stories[size] = start_story(rig, lines, size, "classic")
            grown = measure_database_mb() - before
            print(
                f"{size:>7,} turns: {grown:.0f} MB, {grown * 1000 / size:.2f} kB a turn", flush=True
            )
        rig.server.restart()
        report_times(rig, lines, stories)


if __name__ == "__main__":
    main()
