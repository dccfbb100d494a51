"""Turning text into a vector that stands for its meaning."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations

import numpy as np
import regex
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
_TRANSLATIONS = ("The dog is sleeping in the garden.", "狗在花园里睡觉。")
# An embedder that finds them this alike knows more languages than English.
TRANSLATED_SIMILARITY = 0.4
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"(?!\p{Latin})\p{L}")


class Embedder:
    """Embeds text. `key` names its vector space: vectors with different keys can't be compared."""

    def __init__(self, key: str, encode: Callable[[str], Vector]) -> None:
        self.key = key
        self.encoder = encode
        self.embed = lru_cache(CACHED_TEXTS)(self._embed)
        # Near 0 for some models and 0.7 for others, so similarities are measured from here.
        pairs = combinations(map(self.embed, _UNRELATED_TEXTS), 2)
        self._unrelated = float(np.mean([first @ second for first, second in pairs]))
        original, translation = map(self.embed, _TRANSLATIONS)
        self._is_multilingual = self.rescale(float(original @ translation)) > TRANSLATED_SIMILARITY

    def rescale(self, similarity: float) -> float:
        """Turn the product of two vectors into 0 for unrelated texts and up to 1 for the same."""
        return max(0.0, similarity - self._unrelated) / max(1 - self._unrelated, 1e-6)

    def can_read(self, text: str) -> bool:
        """Say whether it knows the script. An English model finds all other scripts alike."""
        latin, other = len(_LATIN.findall(text)), len(_OTHER_LETTER.findall(text))
        return latin > other or (self._is_multilingual and other > 0)

    def _embed(self, text: str) -> Vector:
        vector = np.nan_to_num(self.encoder(text))
        return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
