"""Seeded generators of awkward text."""

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def made_of(*pieces):
    """Return a strategy for texts strung together from these pieces."""
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


prose = made_of(
    *"\"'“”«»「」()*.!?…。,\n", " ", " ", ". ", "She", "waits", "Dr.", "3.5", "don't", "门", "ไทย"
)
