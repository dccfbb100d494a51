"""How long one player's actions take while others fork a long story.

    .venv/bin/python -m benchmarks.forks [--turns N] [--forks N] [--database-url URL]

Acting is measured as in `benchmarks.engine`, but upkeep is not drained between actions.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.engine import start_story
from benchmarks.rig import describe_times, make_parser, open_rig, read_lines

QUIET_ACTIONS = 20
PAUSE_SECONDS = 0.2


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, default=5_000)
    parser.add_argument("--forks", type=int, default=4)
    arguments = parser.parse_args()
    lines = read_lines(arguments.campaign)
    with open_rig(arguments.database_url) as rig, ThreadPoolExecutor(arguments.forks) as pool:
        long, short = (start_story(rig, lines, size, "classic") for size in (arguments.turns, 10))

        def act() -> float:
            time.sleep(PAUSE_SECONDS)
            action = {"mode": "say", "text": next(lines)[1][:1_000]}
            path = f"/api/game/v1/adventures/{short}/actions"
            return rig.time_reply(path, action, f"The story moves on. {next(lines)[1]}")

        def fork() -> float:
            began = time.perf_counter()
            rig.call("POST", f"/api/game/v1/adventures/{long}/fork", {})
            return time.perf_counter() - began

        print(f"Acting alone: {describe_times([act() for _ in range(QUIET_ACTIONS)])}")
        forks = [pool.submit(fork) for _ in range(arguments.forks)]
        times = [act(), act()]
        while not all(each.done() for each in forks):
            times.append(act())
        print(f"Acting {len(times)} times beside the forks: {describe_times(times)}")
        print(f"The slowest action: {max(times):,.0f} ms")
        print("The forks took", ", ".join(f"{each.result():.1f} s" for each in forks))


if __name__ == "__main__":
    main()
