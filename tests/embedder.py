"""A stand-in embedder that needs no download, and knows a few words to mean the same."""

import zlib

import numpy as np

from inference.embedding.embedder import Embedder
from inference.embedding.loader import Loader
from memory.recall.terms import find_keywords

DIMENSIONS = 384
SYNONYMS = {"ferry": "water", "drowned": "water", "hound": "dog", "puppy": "dog"}


class FakeEncoder:
    def __init__(self, name):
        self.name = name
        self.texts = []
        # Called with each text before it is encoded.
        self.meanwhile = lambda text: None

    def __call__(self, text):
        self.texts.append(text)
        self.meanwhile(text)
        vectors = (self._encode_word(SYNONYMS.get(word, word)) for word in find_keywords(text))
        return sum(vectors, np.zeros(DIMENSIONS))

    def _encode_word(self, word):
        seed = zlib.crc32(f"{self.name} {word}".encode())
        return np.random.default_rng(seed).normal(size=DIMENSIONS)


def make_loader(name):
    """Return a loader whose embedder is ready, with the `encoder` behind it."""
    loader = Loader(name)
    loader.encoder = FakeEncoder(name)
    loader.embedder = Embedder(name, loader.encoder)
    loader.encoder.texts.clear()
    return loader
