"""Evidence recall and indirect reminders, beside three baselines.

    .venv/bin/python -m benchmarks.recall LOCOMO.json [--database-url URL]

Turns go in through `observe`, the real jobs index them, and `recall` ranks them. A ranking scores
the share of the needed turns that are in its longest start that fits the budget.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from math import ceil, log
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.recall_data import Case, hide_reminders, read_locomo
from benchmarks.recall_rig import Claims, Line, Listener, open_product

REMINDERS = Path(__file__).with_name("recall_reminders.tsv")
BUDGETS_TOKENS = (300, 1_000, 2_000)
CHARACTERS_PER_TOKEN = 4
BM25_K1, BM25_B = 1.2, 0.75


class Baselines:
    def __init__(self, lines: Sequence[Line]) -> None:
        from inference.embedding.choice import get_ready_embedder
        from memory.recall.terms import find_terms

        self.find_terms, self.embed = find_terms, get_ready_embedder().embed
        self.counts = [Counter(find_terms(line.spoken)) for line in lines]
        self.lengths = np.array([each.total() for each in self.counts])
        self.vectors = np.array([self.embed(line.spoken) for line in lines])

    def rank_by_recency(self, query: str) -> list[int]:
        return list(reversed(range(len(self.counts))))

    def rank_by_bm25(self, query: str) -> list[int]:
        damping = BM25_K1 * (1 - BM25_B + BM25_B * self.lengths / self.lengths.mean())
        scores = np.zeros(len(self.counts))
        for term in set(self.find_terms(query)):
            counts = np.array([each[term] for each in self.counts])
            rarity = log((len(counts) + 1) / (np.count_nonzero(counts) + 0.5))
            scores += rarity * counts / (counts + damping)
        return np.argsort(-scores, kind="stable").tolist()

    def rank_by_embeddings(self, query: str) -> list[int]:
        return np.argsort(-np.vecdot(self.vectors, self.embed(query))).tolist()


def score(ranking: list[int], needed: set[int], lines: Sequence[Line]) -> list[float]:
    costs = (ceil(len(lines[number].spoken) / CHARACTERS_PER_TOKEN) for number in ranking)
    spent = dict(zip(ranking, accumulate(costs), strict=True))
    return [
        mean(number in spent and spent[number] <= budget for number in needed)
        for budget in BUDGETS_TOKENS
    ]


def report(title: str, cases: Sequence[Case], claims: Claims | None = None) -> None:
    scores = defaultdict(list)
    for case in cases:
        baselines, listener = Baselines(case.lines), Listener(case.lines, claims)
        rankers = {
            "Recent turns": baselines.rank_by_recency,
            "BM25": baselines.rank_by_bm25,
            "Embeddings alone": baselines.rank_by_embeddings,
            "Hearsay": listener.rank,
        }
        for name, rank in rankers.items():
            own = [score(rank(query), needed, case.lines) for query, needed in case.queries]
            scores[name] += own
        scores[f"  in {case.name}"] = own
    print(f"\n{title}: {len(scores['Hearsay'])} queries")
    print(f"{'Tokens':<20}", *(f"{budget:>6,}" for budget in BUDGETS_TOKENS))
    for name, rows in scores.items():
        print(f"{name:<20}", *(f"{share:>6.1%}" for share in np.mean(rows, axis=0)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("locomo", type=Path, help="conversations in the format of locomo10.json")
    parser.add_argument("--reminders", type=Path, default=REMINDERS)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    arguments = parser.parse_args()
    cases = list(read_locomo(arguments.locomo))
    with open_product(arguments.database_url):
        report("Evidence recall (targets: 86% in 1,000 tokens, 91% in 2,000)", cases)
        reminders = list(hide_reminders(cases, arguments.reminders))
        report("Indirect reminders (target: within 5 points of embeddings alone)", reminders)


if __name__ == "__main__":
    main()
