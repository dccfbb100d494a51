"""A whole cast as one player finds it, in a fixed number of queries."""

from typing import NamedTuple

from django.db.models import OuterRef, Subquery, Sum

from personas import temperament
from personas.models import Character, Feeling
from turns.audience import EVERYONE
from turns.models import Player

_TRUST_WORDS = (
    (-0.5, "deeply distrusts you"),
    (-0.15, "is guarded with you"),
    (0.15, "has not made up their mind about you"),
    (0.5, "is coming to trust you"),
    (1.0, "trusts you"),
)


class Bearing(NamedTuple):
    mood: str
    trust: str
    portrait_version: str | None


def read_bearings(player: Player) -> dict[int, Bearing]:
    """Return how each living character looks to the player, by its id."""
    shifts = Feeling.objects.filter(
        character=OuterRef("pk"),
        audience__in=(EVERYONE, player.audience),
        provenance__withdrawn=False,
        provenance__forgotten=False,
    )
    mood = shifts.exclude(mood="").order_by("-pk").values("mood")[:1]
    trust = shifts.filter(player=player).values("character").annotate(total=Sum("trust_shift"))
    rows = Character.objects.filter(adventure=player.adventure_id).values_list(
        "pk", Subquery(mood), Subquery(trust.values("total")), "persona__portrait__version"
    )
    return {
        pk: Bearing(mood or temperament.CALM, _word_trust(trust or 0), version)
        for pk, mood, trust, version in rows
    }


def _word_trust(trust: float) -> str:
    return next(words for most, words in _TRUST_WORDS if round(temperament.clamp(trust), 4) <= most)
