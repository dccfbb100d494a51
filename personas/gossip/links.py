"""Reading the links that gossip runs along."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from personas.models import Character, Link
from turns.prepared import prepared


def get_links(adventure_id: UUID) -> QuerySet[Link]:
    """Return the links, less those that lead to another adventure's own personas."""
    return Link.objects.filter(
        Q(hearer__adventure__isnull=True) | Q(hearer__adventure=adventure_id)
    )


def read_chances(adventure_id: UUID, tellers: list[Character]) -> dict[int, dict[str, float]]:
    """Return for each teller's persona the leak chance by the hearer's slug."""
    links = _list_chances(adventure_id, [teller.persona_id for teller in tellers])
    chances: dict[int, dict[str, float]] = defaultdict(dict)
    for teller_id, hearer, chance in links:
        chances[teller_id][hearer] = chance
    return chances


@prepared
def _list_chances(adventure_id: UUID, teller_ids: list[int]) -> QuerySet[Link, Any]:
    links = get_links(adventure_id).filter(teller__in=teller_ids)
    return links.values_list("teller", "hearer__slug", "leak_chance")
