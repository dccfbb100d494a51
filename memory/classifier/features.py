"""What the classifier sees of a sentence: its spelling, and its meaning to the embedder."""

import unicodedata
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from inference.embedding.bert import BertEncoder
from prose.words import rate_rarity, split_tokens

BUCKETS = 2**15
# A longer sentence is judged by its start.
READ_CHARACTERS = 400
RUN_LENGTHS = (3, 4, 5)
# A whole word or a pair counts for more than one of its many runs of letters.
WORD_WEIGHT = 2.0
SHAPE_WEIGHT = 0.25
# The embedder's last layers keep only what a sentence is about. These also keep who does what.
LAYERS = [5, 7, 9]

_NAME = regex.compile(r"(?<=[\p{L},;] )\p{Lu}\p{Ll}|\p{Katakana}{3}")
_QUESTION = regex.compile(r"(?r)[?？؟]\W*\Z")


class Spelling(NamedTuple):
    """A sparse vector of a sentence's words, pairs of words and runs of letters."""

    buckets: NDArray[np.intp]
    weights: NDArray[np.float32]


def read_meaning(encoder: BertEncoder, text: str, is_action: bool) -> NDArray[np.float32]:
    layers = encoder.read_layers(text[:READ_CHARACTERS])[LAYERS]
    return np.append(layers, np.float32(is_action))


def hash_spelling(text: str, is_action: bool) -> Spelling:
    text = unicodedata.normalize("NFC", text[:READ_CHARACTERS])
    tokens = split_tokens(text)
    # People leave out accents, apostrophes and full stops at will.
    words = [word.replace("'", "") for word in tokens if word[0].isalnum()]
    found = dict.fromkeys(_list_runs(words), 1.0)
    found |= dict.fromkeys((f"word {word}" for word in words), WORD_WEIGHT)
    found |= dict.fromkeys(map(" ".join, pairwise(["^", *words, "$"])), WORD_WEIGHT)
    norm = sum(weight**2 for weight in found.values()) ** 0.5
    weights = {name: weight / norm for name, weight in found.items()}
    weights |= dict.fromkeys(_list_shapes(text, words, is_action), SHAPE_WEIGHT)
    buckets = [zlib.crc32(name.encode(errors="replace")) % BUCKETS for name in weights]
    return Spelling(np.array(buckets, np.intp), np.array([*weights.values()], np.float32))


def _list_runs(words: list[str]) -> Iterator[str]:
    # Where each character is a word, a run spans several.
    line = "".join(word if len(word) == 1 and not word.isascii() else f" {word} " for word in words)
    for length in RUN_LENGTHS:
        runs = (line[start : start + length] for start in range(len(line) - length + 1))
        yield from (run for run in runs if "  " not in run)


def _list_shapes(text: str, words: list[str], is_action: bool) -> Iterator[str]:
    shapes = {
        "action" if is_action else "speech": True,
        f"length {len(words).bit_length()}": True,
        "question": _QUESTION.search(text),
        "name": _NAME.search(text),
        "number": any(word.isdecimal() for word in words),
        "rare word": any(len(word) > 3 and rate_rarity(word) == 1 for word in words),
    }
    return (f"shape {name}" for name, applies in shapes.items() if applies)
