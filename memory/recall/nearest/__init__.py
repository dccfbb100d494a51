"""Finding the passages nearest in meaning: the one part of recall that differs by database."""

from django.db import connection

from memory.recall.nearest import postgres, sqlite
from memory.recall.nearest.search import Near, Search

__all__ = ["Near", "Search", "find_nearest"]


def find_nearest(search: Search) -> list[Near]:
    """Return as many passages as were asked for, if the thread has them, in any order."""
    return (postgres if connection.vendor == "postgresql" else sqlite).find_nearest(search)
