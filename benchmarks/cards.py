"""What matching story cards adds to a turn, in processor time, as a story moves on.

python -m benchmarks.cards [--cards 5000]
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from random import Random
from typing import Any

from adventures.cards.activation import Line
from adventures.cards.conditions import CardSpec
from adventures.cards.triggers import Deck
from benchmarks.rig import describe_times, read_lines

TURNS = 200
SENTENCES_PER_REPLY = 6
KEYS_PER_CARD = 3
# One card in this many has a key that the story uses.
MENTIONED_EVERY = 20


def mix_options(number: int, keys: tuple[str, ...]) -> dict[str, Any]:
    """Every option at once, with a pattern on one card in fifty."""
    return {
        "keys": (rf"/\b{keys[0]}s?\b/i",) if number % 50 == 0 else keys,
        "case_sensitive": number % 7 == 0,
        "match_inside_words": number % 3 == 0,
        "probability": 50 if number % 6 == 0 else 100,
        "sticky": 4 * (number % 8 == 0),
        "cooldown": 6 * (number % 12 == 0),
        "scan_characters": 1_000 if number % 9 == 0 else None,
        "fires_others": True,
    }


KINDS: dict[str, Callable[[int, tuple[str, ...]], dict[str, Any]]] = {
    "whole words": lambda number, keys: {"keys": keys},
    "inside words": lambda number, keys: {"keys": keys, "match_inside_words": True},
    "wildcards": lambda number, keys: {"keys": tuple(f"{k}*" for k in keys), "wildcards": True},
    "mixed": mix_options,
}


def measure(kind: str, count: int) -> None:
    texts, rng = (text for _, text in read_lines(None)), Random(0)
    used = sorted({word for text in islice(texts, 500) for word in text.split() if len(word) > 6})

    def make_card(number: int) -> CardSpec:
        keys = ["".join(rng.choices("aeioulmnrstkdb", k=9)) for _ in range(KEYS_PER_CARD)]
        if number % MENTIONED_EVERY == 0:
            keys[0] = rng.choice(used)
        return CardSpec(number, f"Card {number}", next(texts), **KINDS[kind](number, tuple(keys)))

    cards = list(map(make_card, range(count)))
    began = time.process_time()
    deck = Deck(cards)
    built = time.process_time() - began
    lines: list[Line] = []
    times, fired = [], 0
    for number in range(TURNS):
        lines.append(Line(next(texts), number))
        recent = lines[-deck.max_scan_depth :]
        began = time.process_time()
        fired += len(deck.fire(recent, earlier=len(lines) - len(recent)).fired)
        times.append((time.process_time() - began) * 1000)
        lines.append(Line(" ".join(islice(texts, SENTENCES_PER_REPLY)), is_reply=True))
    print(f"{kind}: {describe_times(times)}; {fired / TURNS:.0f} fire; built in {built:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=5_000)
    arguments = parser.parse_args()
    for name in KINDS:
        measure(name, arguments.cards)
