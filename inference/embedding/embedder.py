"""Turning text into a vector that stands for its meaning."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

# An action is embedded for recall and then for the bank, and a reply the other way round.
CACHED_TEXTS = 1_024

_UNRELATED_TEXTS = (
    "She left her umbrella on the train.",
    "How many eggs does the cake need?",
    "The king has raised the tax on wool.",
    "My knee hurts when I run.",
)


class Embedder:
    """`key` names the space that its vectors are in. Those of two keys can't be compared."""

    def __init__(self, key: str, encode: Callable[[str], Vector]) -> None:
        self.key = key
        self._encode = encode
        self.embed = lru_cache(CACHED_TEXTS)(self._embed)
        # Near 0 for some models and 0.7 for others, so similarities are measured from here.
        pairs = combinations(map(self.embed, _UNRELATED_TEXTS), 2)
        self.unrelated_similarity = float(np.mean([first @ second for first, second in pairs]))

    def _embed(self, text: str) -> Vector:
        vector = np.nan_to_num(self._encode(text))
        return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
