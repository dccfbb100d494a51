"""What a Say costs in this checkout, beside an earlier release in the same run.

    .venv/bin/python -m benchmarks.cost [--campaign FILE] [--alone] [--list] [--rates]

Each tree runs as a real server on SQLite, with the embedder and model-free upkeep. The story is in
the sample world, where two characters witness each turn and gossip, and its past fills a context
of 4,000 tokens. The trees take turns, so that the machine's moods fall on both alike.

Statements are those of every thread, less what runs on a schedule. The figure is a mean, since a
rumor's luck decides how much its jobs do, and `--list` shows the median Say's. Processor time
is the server's, from the request until upkeep is done. Stored bytes are the growth of the
database's pages in use. `--rates` also raises the rate of actions in many stories, step by step,
until upkeep falls behind. That takes some minutes.
"""

import argparse
import io
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.engine import SAMPLE_WORLD
from benchmarks.load import REPLY_WORDS, WORD_SECONDS
from benchmarks.rig import read_lines
from tests.counted_server import CountedServer
from tests.data_template import ROOT
from tests.model_server import ModelServer, Reply

RELEASE = "fe8a55d"
WARM_UP_ACTIONS = 5
COUNTED_ACTIONS = 15
SEEDING_SECONDS = 3_600
BUSY_STORIES = 60
FIRST_RATE = 2.0
RATE_STEP = 1.15
# A stage has kept up if its last reply and all upkeep are done this soon after its last action.
CATCH_UP_SECONDS = REPLY_WORDS * WORD_SECONDS + 2

# Each tree fills its story with its own code.
SEED = """
import django, sys
from pathlib import Path
django.setup()
from benchmarks.engine import start_story
from benchmarks.rig import Rig, read_lines
from tests.live_server import LiveServer
server = LiveServer(".")
server.port, server.token, turns, campaign = int(sys.argv[1]), *sys.argv[2:]
lines = read_lines(Path(campaign) if campaign else None)
print(start_story(Rig([server], [server], None), lines, int(turns), "classic"))
"""


class Side:
    """One tree's server and story, and what has been measured of them."""

    def __init__(
        self, server: CountedServer, model: ModelServer, options: argparse.Namespace
    ) -> None:
        self.server, self.model, self.to = server, model, options.to
        self.lines = islice(read_lines(options.campaign), options.turns, None)
        arguments = [server.port, server.token, options.turns, options.campaign or ""]
        own = {"PYTHONPATH": str(server.tree), "DJANGO_SETTINGS_MODULE": "config.settings"}
        self.story = subprocess.check_output(
            [sys.executable, "-c", SEED, *map(str, arguments)],
            env=server.env | own,
            cwd=server.folder,
            text=True,
            timeout=SEEDING_SECONDS,
        ).split()[-1]
        self.figures: dict[str, float] = {}

    def read_line(self) -> str:
        return next(self.lines)[1][:1_000]

    def say(self, story: str, text: str) -> None:
        action = {"mode": "say", "text": text, "to": self.to}
        self.server.call("POST", f"/api/game/v1/adventures/{story}/actions", action)

    def play(self) -> None:
        self.model.queue(Reply([f"The story moves on. {self.read_line()}"]))
        self.say(self.story, self.read_line())
        self.server.drain_upkeep()

    def measure_cpu_seconds(self) -> float:
        return sum(psutil.Process(self.server.process.pid).cpu_times()[:2])

    def measure_tables(self) -> Counter[str]:
        """Return the bytes of each table's and index's pages."""
        return Counter(dict(self.server.query("SELECT name, sum(pgsize) FROM dbstat GROUP BY 1")))


def count_statements(side: Side, *, show: bool) -> None:
    plays = [side.server.list_statements(side.play) for _ in range(COUNTED_ACTIONS)]
    for cause, title in (("request", "Statements for a Say"), ("jobs", "Statements for its jobs")):
        median = sorted((each[cause] for each in plays), key=len)[COUNTED_ACTIONS // 2]
        side.figures[title] = statistics.mean(len(each[cause]) for each in plays)
        if show:
            print(f"\n{title}, in {side.server.folder.name}:", [len(each[cause]) for each in plays])
            print("\n".join(f"{number:>4} {sql}" for number, sql in enumerate(median, 1)))


def measure_play(sides: list[Side], actions: int, *, show: bool) -> None:
    tables = {side: side.measure_tables() for side in sides}
    seconds = dict.fromkeys(sides, 0.0)
    for _ in range(actions):
        for side in sides:
            before = side.measure_cpu_seconds()
            side.play()
            seconds[side] += side.measure_cpu_seconds() - before
    for side in sides:
        grown = side.measure_tables() - tables[side]
        side.figures["Processor ms for an action with its upkeep"] = seconds[side] * 1000 / actions
        side.figures["Stored kB for each played action"] = grown.total() / 1000 / actions
        if show:
            print(f"\nBytes for each action, in {side.server.folder.name}:")
            print("\n".join(f"{size // actions:>7} {name}" for name, size in grown.most_common()))


def keeps_up(side: Side, stories: list[str], rate: float, seconds: float) -> bool:
    """Send evenly spaced actions that don't wait for each other, and see if work piles up."""
    with ThreadPoolExecutor(len(stories)) as pool:
        began, sent = time.monotonic(), []
        for number, story in enumerate(islice(cycle(stories), round(rate * seconds))):
            time.sleep(max(0, began + number / rate - time.monotonic()))
            if number >= len(stories) and not sent[number - len(stories)].done():
                break
            sent.append(pool.submit(side.say, story, side.read_line()))
        ended = time.monotonic()
    side.server.drain_upkeep(SEEDING_SECONDS)
    late_seconds = time.monotonic() - ended
    answered = sum(each.exception() is None for each in sent)
    print(
        f"{side.server.folder.name}, {rate:.1f} a second: {answered} answered, "
        f"all done {late_seconds:.1f} s after the last",
        flush=True,
    )
    return answered == round(rate * seconds) and late_seconds < CATCH_UP_SECONDS


def find_highest_rates(sides: list[Side], options: argparse.Namespace) -> None:
    title, start = "Actions a second with gossip, with no growing backlog", {"world": SAMPLE_WORLD}
    words = (word for _, text in read_lines(options.campaign) for word in text.split())
    replies = cycle([" ".join(islice(words, REPLY_WORDS)) for _ in range(2_000)])
    stories = {}
    for side in sides:
        side.model.default = lambda _: Reply(
            f"The story moves on. {next(replies)}.", delay_seconds=WORD_SECONDS
        )
        stories[side] = [
            side.server.call("POST", "/api/v1/adventures/", start)["id"]
            for _ in range(BUSY_STORIES)
        ]
        side.server.drain_upkeep()
        side.figures[title] = 0
    rate = options.rates
    while sides := [side for side in sides if keeps_up(side, stories[side], rate, options.seconds)]:
        for side in sides:
            side.figures[title] = rate
        rate *= RATE_STEP


def unpack_release(revision: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
    return folder


def print_table(sides: list[Side]) -> None:
    names = [side.server.folder.name for side in sides] + ["Ratio"] * (len(sides) - 1)
    print(f"\n| | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for title in sides[0].figures:
        figures = [side.figures[title] for side in sides]
        cells = [f"{round(figure, 1):g}" for figure in figures]
        cells += [f"{figure / figures[0]:.2f}" if figures[0] else "" for figure in figures[1:]]
        print(f"| {title} | {' | '.join(cells)} |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--campaign", type=lambda path: Path(path).resolve(), help="as in the other benchmarks")
    add("--beside", default=RELEASE, help="the commit to compare with")
    add("--alone", action="store_true", help="measure this checkout only")
    add("--list", action="store_true", help="print the statements, and the bytes by table")
    add("--to", help="the character who is addressed, such as marta; else the narrator answers")
    add("--turns", type=int, default=300, help="the length of the story's past")
    add("--actions", type=int, default=32, help="how many are timed and weighed; a multiple of 16")
    add("--rates", type=float, nargs="?", const=FIRST_RATE, help="the first rate to try")
    add("--seconds", type=float, default=30, help="how long each rate is kept up")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        folder, trees, sides = Path(temporary), {"checkout": ROOT}, []
        if not options.alone:
            trees = {options.beside: unpack_release(options.beside, folder / "tree")} | trees
        for name, tree in trees.items():
            model = stack.enter_context(ModelServer())
            env = model.environment("anthropic") | {
                "HEARSAY_UPKEEP_MODEL": "none",
                "HEARSAY_EMBEDDER": "",
                "HEARSAY_RATE_LIMITS": "off",
            }
            server = stack.enter_context(CountedServer(folder / name, env, tree))
            sides.append(Side(server, model, options))
        for side in sides:
            for _ in range(WARM_UP_ACTIONS):
                side.play()
            count_statements(side, show=options.list)
        measure_play(sides, options.actions, show=options.list)
        if options.rates:
            find_highest_rates(sides, options)
        print_table(sides)


if __name__ == "__main__":
    main()
