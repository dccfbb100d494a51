"""Indirect reminders from LoCoMo-Plus, hidden in the conversations of LoCoMo.

    .venv/bin/python -m benchmarks.recall_indirect LOCOMO.json LOCOMO_PLUS.json [--claims FILE]

It uses every fourth pair, or with --tuning the others. A file of claims is one JSON object. Each
key is the exact text of a turn, and its value is a list of {"text": ..., "situations": [...]}.
"""

import argparse
import json
from pathlib import Path

from benchmarks.recall import report
from benchmarks.recall_data import hide_cues, read_locomo
from benchmarks.recall_rig import open_product


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("locomo", type=Path, help="conversations in the format of locomo10.json")
    parser.add_argument("plus", type=Path, help="locomo_plus.json")
    parser.add_argument("--claims", type=Path, help="what a model read in the turns")
    parser.add_argument("--tuning", action="store_true", help="use the pairs meant for tuning")
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    arguments = parser.parse_args()
    talks = list(read_locomo(arguments.locomo))
    cases = list(hide_cues(talks, arguments.plus, tuning=arguments.tuning))
    claims = json.loads(arguments.claims.read_bytes()) if arguments.claims else {}
    with open_product(arguments.database_url):
        report("LoCoMo-Plus (target: 48% in 1,000 tokens)", cases, claims)


if __name__ == "__main__":
    main()
