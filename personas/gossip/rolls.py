"""Which links a piece of news leaks along."""

from collections.abc import Mapping
from hashlib import blake2b
from uuid import UUID

ROLL_BYTES = 6


def roll(seed: UUID, teller: str, hearer: str) -> float:
    """Return a number from 0 up to 1, always the same for one piece of news and one link."""
    # Slugs, unlike ids, are the same in a fork.
    digest = blake2b(f"{teller} {hearer}".encode(), key=seed.bytes, digest_size=ROLL_BYTES)
    return int.from_bytes(digest.digest()) / 256**ROLL_BYTES


def choose_hearers(
    seed: UUID, teller: str, leak_chances: Mapping[str, float], *, restraint: float = 0
) -> dict[str, float]:
    """Return the links that leak, by the hearer's slug. `restraint` takes its share off each."""
    return {
        hearer: chance
        for hearer, chance in leak_chances.items()
        if roll(seed, teller, hearer) < chance * (1 - restraint)
    }
