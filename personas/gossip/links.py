"""Read the links between personas, and roll which of them a rumor leaks along."""

from collections import defaultdict
from collections.abc import Mapping
from hashlib import blake2b
from uuid import UUID

from django.db.models import Q, QuerySet

from personas.models import Character, Link

ROLL_BYTES = 6


def get_links(adventure_id: UUID) -> QuerySet[Link]:
    """Return the links, less those that lead to another adventure's own personas."""
    return Link.objects.filter(
        Q(hearer__adventure__isnull=True) | Q(hearer__adventure=adventure_id)
    )


def read_chances(adventure_id: UUID, tellers: list[Character]) -> dict[int, dict[str, float]]:
    """Return for each teller's persona the leak chance by the hearer's slug."""
    links = get_links(adventure_id).filter(teller__in=[teller.persona_id for teller in tellers])
    chances: dict[int, dict[str, float]] = defaultdict(dict)
    for teller_id, hearer, chance in links.values_list("teller", "hearer__slug", "leak_chance"):
        chances[teller_id][hearer] = chance
    return chances


def roll(seed: UUID, teller: str, hearer: str) -> float:
    """Return a number from 0 up to 1, always the same for one piece of news and one link."""
    # Slugs, unlike ids, are the same in a fork.
    digest = blake2b(f"{teller} {hearer}".encode(), key=seed.bytes, digest_size=ROLL_BYTES)
    return int.from_bytes(digest.digest()) / 256**ROLL_BYTES


def choose_hearers(
    seed: UUID, teller: str, leak_chances: Mapping[str, float], *, restraint: float = 0
) -> dict[str, float]:
    """Return the links that leak, by the hearer's slug. `restraint` scales each chance down."""
    return {
        hearer: chance
        for hearer, chance in leak_chances.items()
        if roll(seed, teller, hearer) < chance * (1 - restraint)
    }
