"""Recall in other languages, on XQuAD.

    .venv/bin/python -m benchmarks.recall_languages FOLDER [--languages ru ru:en]

The folder holds xquad.LANGUAGE.json. Each sentence is a turn, and a question scores if the sentence
in which its answer starts is among the first three hits. "ru:en" asks in English of Russian text.
It uses the last 24 articles, or with --tuning the first.
"""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.recall_data import read_xquad
from benchmarks.recall_rig import Listener, open_product

LANGUAGES = ("en", "zh", "es", "de", "ru", "tr", "ar", "ru:en")
HITS = 3


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", default=LANGUAGES)
    parser.add_argument("--tuning", action="store_true", help="use the articles meant for tuning")
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    arguments = parser.parse_args()
    with open_product(arguments.database_url):
        for pair in arguments.languages:
            text, _, asked = pair.partition(":")
            case = read_xquad(arguments.folder, text, asked or text, tuning=arguments.tuning)
            rank = Listener(case.lines).rank
            share = mean(not needed.isdisjoint(rank(query, HITS)) for query, needed in case.queries)
            print(f"{case.name:<10} {share:>6.1%} of {len(case.queries)} questions", flush=True)


if __name__ == "__main__":
    main()
