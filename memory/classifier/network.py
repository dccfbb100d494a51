"""The trained weights, and how they turn a sentence's features into chances."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.classifier.features import Spelling

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
FRAMING_FILE = Path(__file__).with_name("framing.txt")
LARGEST_BYTE = 127

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Head:
    """Answers one question: a linear model of spelling, and a small network on meaning."""

    answers: NDArray[np.str_]
    spelling: Floats
    spelling_bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def predict(self, spelling: Spelling, meaning: Floats | None) -> dict[str, float]:
        """Return the chance of each answer. Given the meaning, both models have an equal say."""
        scores = spelling.weights @ self.spelling[spelling.buckets] + self.spelling_bias
        if meaning is not None:
            hidden = np.maximum(0, meaning @ self.hidden + self.hidden_bias)
            scores = (scores + hidden @ self.output + self.output_bias) / 2
        odds = np.exp(scores - scores.max())
        return dict(zip(self.answers.tolist(), (odds / odds.sum()).tolist(), strict=True))


@cache
def load_head(name: str) -> Head:
    with np.load(WEIGHTS_FILE) as file:
        stored = {each.name: file[f"{name} {each.name}"] for each in fields(Head)}
        for part in ("spelling", "hidden"):
            stored[part] = stored[part] * file[f"{name} {part} scale"]
    return Head(**stored)


@cache
def load_framing() -> Mapping[str, int]:
    """Rank the terms that only frame a request to forget, as in "pretend I never said"."""
    terms = FRAMING_FILE.read_text(encoding="utf-8").split()
    return {term: rank for rank, term in enumerate(terms)}


def save_heads(heads: Mapping[str, Head]) -> None:
    """Write the weights, the two large matrices of each head in a byte a number."""
    stored: dict[str, Any] = {}
    for name, head in heads.items():
        stored |= {f"{name} {part}": values for part, values in vars(head).items()}
        for part in ("spelling", "hidden"):
            values = getattr(head, part)
            scale = np.float32(np.abs(values).max() / LARGEST_BYTE)
            stored[f"{name} {part}"] = np.round(values / scale).astype(np.int8)
            stored[f"{name} {part} scale"] = scale
    np.savez_compressed(WEIGHTS_FILE, **stored)
