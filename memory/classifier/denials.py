"""Tell whether a sentence denies something, and whether it is about its speaker."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inference.embedding.bert import BertEncoder
from memory.classifier.features import hash_spelling, read_meaning
from memory.classifier.labels import CACHED_SENTENCES, get_encoder
from memory.classifier.network import Floats

WEIGHTS_FILE = Path(__file__).with_name("denials.npz")
# In log-odds. Half of the examples are denials, and far fewer sentences are.
SURE_OF_DENIAL = 0.3
SURE_OF_DENYING_WORD = 2.5


class Wording(NamedTuple):
    is_denial: bool
    is_about_speaker: bool


def read_wording(sentence: str) -> Wording:
    return _read(sentence, get_encoder())


def may_deny(sentence: str) -> bool:
    """Guess by its spelling alone, which costs next to nothing."""
    return not sentence.endswith(("?", "？", "؟")) and bool(_score_spelling(sentence)[0] > 0)


@lru_cache(CACHED_SENTENCES)
def is_denying_word(word: str) -> bool:
    return bool(_score_spelling(word)[0] >= SURE_OF_DENYING_WORD)


@lru_cache(CACHED_SENTENCES)
def _read(sentence: str, encoder: BertEncoder | None) -> Wording:
    scores, weights = _score_spelling(sentence), _load_weights()
    if encoder:
        meaning = read_meaning(encoder, sentence, is_action=False)
        scores += meaning @ weights["meaning"] + weights["meaning_bias"]
        scores /= 2
    return Wording(bool(scores[0] >= SURE_OF_DENIAL), bool(scores[1] > 0))


def _score_spelling(sentence: str) -> Floats:
    spelling, weights = hash_spelling(sentence, is_action=False), _load_weights()
    return spelling.weights @ weights["spelling"][spelling.buckets] + weights["spelling_bias"]


@cache
def _load_weights() -> dict[str, Floats]:
    with np.load(WEIGHTS_FILE) as file:
        return dict(file)
