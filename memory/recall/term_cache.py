"""A cache of the terms of texts, bounded by how many terms it holds."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache, cached

# About 3 MB: some thousands of chat lines, or some hundreds of long replies.
CACHED_TERMS = 60_000
# What an entry costs by itself, as if in terms.
ENTRY_TERMS = 10

T = TypeVar("T")


def cache_terms(count: Callable[[Any], int]) -> Callable[[Callable[[str], T]], Callable[[str], T]]:
    """Cache a function of a text. `count` gives the number of terms in one of its results."""
    cache: LRUCache[str, Any] = LRUCache(CACHED_TERMS, lambda result: count(result) + ENTRY_TERMS)
    return cached(cache, key=lambda text: text, lock=Lock())
