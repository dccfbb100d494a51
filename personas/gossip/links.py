"""Reading the links that gossip runs along."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Q, QuerySet

from personas.models import Character, Link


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
