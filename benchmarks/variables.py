"""Time to read a variable that every turn has changed, early and late in a story, on SQLite.

python -m benchmarks.variables
"""

import statistics
import tempfile
import time

import django

from benchmarks.rig import use_settings

LENGTHS = (100, 10_000)
READS = 500


def main() -> None:
    from django.db import transaction

    from accounts.models import User
    from adventures.lifecycle import start_adventure
    from operations.database import prepare_database
    from prose.variables import Key
    from turns import log, variables
    from turns.audience import EVERYONE
    from turns.models import Turn

    prepare_database()
    owner = User.objects.create_superuser("owner")
    story = start_adventure(owner, premise="{{setvar::first::1}}A long road.").story
    for length in LENGTHS:
        turns = [Turn(mode=Turn.Mode.STORY, text="On.") for _ in range(story.turns.count(), length)]
        for number, turn in enumerate(turns):
            turn.variable_changes = {Key("count"): str(number)}
        with transaction.atomic():
            log.append(log.lock(story.pk), turns)
        for name in ("count", "first", "never set"):
            times = []
            for _ in range(READS):
                started = time.thread_time()
                variables.read_value(story, EVERYONE, Key(name))
                times.append(time.thread_time() - started)
            print(f"| {length:,} turns | {name} | {statistics.median(times) * 1000:.2f} ms |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        use_settings(HEARSAY_DATA_DIR=folder)
        django.setup()
        main()
