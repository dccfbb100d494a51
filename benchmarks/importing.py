"""Time and memory to import story cards, and how long that keeps other writers waiting.

    .venv/bin/python -m benchmarks.importing [--database-url URL]

The import runs in this process, beside an idle server on the same database. Memory is the peak
that Python allocated, taken in a second run because tracing is slow.
"""

import json
import os
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from unittest.mock import patch
from zipfile import ZipFile

from benchmarks.rig import BYTES_PER_MB, describe_times, make_parser, open_rig, read_lines

CARD_COUNTS = (1_000, 10_000)
SENTENCES_PER_CARD = 4
CHARX_ASSETS_OF_1_MB = 200


def make_world_info(count: int, lines: Iterator[tuple[str, str]]) -> IO[bytes]:
    entries = {
        uid: {
            "uid": uid,
            "key": [f"key{uid}", f"other{uid}"],
            "comment": f"Entry {uid}",
            "content": " ".join(text for _, text in islice(lines, SENTENCES_PER_CARD)),
            "constant": False,
            "selective": True,
            "order": 100,
            "position": 0,
            "depth": 4,
        }
        for uid in range(count)
    }
    return BytesIO(json.dumps({"entries": entries}).encode())


def fill_charx(file: IO[bytes]) -> None:
    with ZipFile(file, "w") as archive:
        for number in range(CHARX_ASSETS_OF_1_MB):
            archive.writestr(f"assets/other/{number}.bin", os.urandom(BYTES_PER_MB))
        card = {"spec": "chara_card_v3", "data": {"name": "Odile", "first_mes": "Fare?"}}
        archive.writestr("card.json", json.dumps(card))


@contextmanager
def time_transactions() -> Iterator[list[float]]:
    """Collect the milliseconds for which each transaction was open."""
    from django.db import connection

    milliseconds: list[float] = []
    set_autocommit, began = connection.set_autocommit, 0.0

    def note(autocommit: bool, **options: Any) -> None:
        nonlocal began
        set_autocommit(autocommit, **options)
        if autocommit:
            milliseconds.append((time.perf_counter() - began) * 1000)
        began = time.perf_counter()

    with patch.object(connection, "set_autocommit", note):
        yield milliseconds


def bring(file: IO[bytes], **order: Any) -> Any:
    from exchange.bundles import ImportOptions
    from exchange.importing import import_uploads
    from exchange.uploads import Upload

    [outcome] = import_uploads([Upload("benchmark", file)], ImportOptions(None, **order))
    assert not outcome.error, outcome.error
    return outcome.world


def report_time(label: str, file: IO[bytes], **order: Any) -> Any:
    began, began_cpu = time.perf_counter(), time.process_time()
    with time_transactions() as held:
        world = bring(file, **order)
    print(
        f"{label}: {time.perf_counter() - began:.2f} s ({time.process_time() - began_cpu:.2f} s of "
        f"processor); transactions {describe_times(held)}, longest {max(held):.0f} ms"
    )
    return world


def report_memory(label: str, file: IO[bytes]) -> None:
    tracemalloc.start()
    bring(file)
    print(f"{label}: peak {tracemalloc.get_traced_memory()[1] / BYTES_PER_MB:.1f} MB")
    tracemalloc.stop()


def main() -> None:
    options = make_parser(__doc__).parse_args()
    lines = read_lines(options.campaign)
    with open_rig(options.database_url), TemporaryFile() as charx:
        bring(make_world_info(1, lines))
        for count in CARD_COUNTS:
            label, book = f"{count:,} cards", make_world_info(count, lines)
            world = report_time(label, book)
            revised = make_world_info(count, lines)
            report_time(f"{label}, all updated", revised, world=world, repeat="update")
            report_memory(label, book)
        fill_charx(charx)
        report_time("CHARX of 200 MB", charx)
        report_memory("CHARX of 200 MB", charx)


if __name__ == "__main__":
    main()
