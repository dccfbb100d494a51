"""Time and peak memory of backup, restore, export and import, on SQLite.

python -m benchmarks.backup [--turns 100000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from uuid import UUID

import django

from benchmarks.rig import use_settings
from tests.live_server import HEARSAY

WORDS_PER_TURN = 40
VOCABULARY = [f"word{number}" for number in range(5_000)]
# Linux counts peak memory in kilobytes, and macOS in bytes.
RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def write_story(turns: int) -> UUID:
    from django.db import transaction

    from accounts.models import User
    from adventures.lifecycle import start_adventure
    from memory import bank
    from operations.database import prepare_database
    from turns.database import in_batches
    from turns.models import Turn

    prepare_database()
    adventure = start_adventure(User.objects.create_superuser("owner"), premise="A long road.")
    rng = Random(0)
    texts = (" ".join(rng.choices(VOCABULARY, k=WORDS_PER_TURN)) for _ in range(turns - 1))
    for batch in in_batches(texts):
        told = [Turn(mode=Turn.Mode.STORY, text=text) for text in batch]
        with transaction.atomic():
            bank.record_turns(adventure.story, told, [adventure.narrator])
    return adventure.pk


def measure(*arguments: object) -> None:
    started = time.monotonic()
    process = subprocess.Popen([*HEARSAY, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"hearsay {arguments[0]} failed.")
    print(
        f"| `{arguments[0]}` | {time.monotonic() - started:.0f} s "
        f"| {usage.ru_utime + usage.ru_stime:.0f} s | {usage.ru_maxrss / RSS_PER_MB:.0f} MB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as folder:
        use_settings(
            HEARSAY_DATA_DIR=folder,
            HEARSAY_EMBEDDER="none",
        )
        # Elsewhere, because a command's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1, initializer=django.setup) as pool:
            adventure_id = pool.submit(write_story, turns).result()
        backup, archive = Path(folder, "backup"), Path(folder, "archive")
        print("| Command | Time | Processor time | Peak memory |\n|---|---|---|---|")
        measure("backup", backup)
        measure("restore", backup)
        measure("export", "archive", "--adventure", adventure_id, "--output", archive)
        measure("import", archive)
        print(f"{turns:,} turns. The backup takes {backup.stat().st_size / 2**20:.0f} MB.")


if __name__ == "__main__":
    main()
