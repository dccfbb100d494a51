"""A stand-in embedder that needs no download, and knows a few words to mean the same."""

import zlib

import numpy as np

from inference.embedding.embedder import Embedder
from inference.embedding.loader import Loader
from memory.models.vectors import KEY_LENGTH
from memory.recall.terms import find_keywords

DIMENSIONS = 384
SYNONYMS = {"ferry": "water", "drowned": "water", "hound": "dog", "puppy": "dog"}
TRANSLATIONS = {
    "паром": "water",
    "тонул": "water",
    "狗": "dog",
    "花园": "garden",
    "睡觉": "sleeping",
}


class FakeEncoder:
    def __init__(self, name, multilingual=False):
        self.name = name
        self.synonyms = SYNONYMS | TRANSLATIONS if multilingual else SYNONYMS
        self.texts = []
        # Called with each text before it is encoded.
        self.meanwhile = lambda text: None

    def __call__(self, text):
        self.texts.append(text)
        self.meanwhile(text)
        vectors = (self._encode_word(self.synonyms.get(word, word)) for word in find_keywords(text))
        return sum(vectors, np.zeros(DIMENSIONS))

    def _encode_word(self, word):
        seed = zlib.crc32(f"{self.name} {word}".encode())
        return np.random.default_rng(seed).normal(size=DIMENSIONS)


def make_loader(name, multilingual=False):
    """Return a loader whose embedder is ready, with the `encoder` behind it."""
    loader = Loader(name)
    loader.encoder = FakeEncoder(name, multilingual)
    loader.embedder = Embedder(name[:KEY_LENGTH], loader.encoder)
    loader.encoder.texts.clear()
    return loader
