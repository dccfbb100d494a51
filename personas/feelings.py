"""A character's mood, and its trust in each player. Both are derived, so undo takes them back."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Sum

from memory.models import Memory
from personas import temperament
from personas.models import Character, Feeling
from turns import provenance
from turns.audience import EVERYONE
from turns.models import Player, Provenance
from turns.provenance import COUNTS, Citation

_TRUST_WORDS = (
    (-0.5, "You deeply distrust {}."),
    (-0.15, "You are guarded with {}."),
    (0.15, ""),
    (0.5, "You are coming to trust {}."),
    (1.0, "You trust {}."),
)

_TRUST_LABELS = (
    (-0.5, "deeply distrusts you"),
    (-0.15, "is guarded with you"),
    (0.15, "has not made up their mind about you"),
    (0.5, "is coming to trust you"),
    (1.0, "trusts you"),
)


class Disposition(NamedTuple):
    mood: str = temperament.CALM
    spirits: float = 0.0
    trust: float = 0.0


def get_feeling(
    character: Character, audiences: Collection[str], player: Player | None
) -> Disposition:
    """Return how a character feels, going only by what those audiences may know."""
    shifts = _get_shifts(character.pk, audiences).order_by("-pk")
    total = Subquery(_add_up_trust(shifts, player))
    # One query, unless the newest shift was set by hand and left the mood as it was.
    if (newest := shifts.values_list("mood", "spirits", total).first()) is None:
        return Disposition()
    mood, spirits, trust = newest
    if not mood:
        moods = shifts.exclude(mood="").values_list("mood", "spirits")
        mood, spirits = moods.first() or (temperament.CALM, 0.0)
    return Disposition(mood, spirits or 0.0, round(temperament.clamp(trust or 0), 4))


def describe_trust(trust: float, name: str) -> str:
    return next(words for most, words in _TRUST_WORDS if trust <= most).format(name)


def react(
    character: Character,
    memory: Memory,
    warmth: float,
    *,
    audiences: Collection[str],
    player: Player,
) -> None:
    """Let a turn just stored move the character's mood, and a player's words its trust too."""
    citation = Citation(memory.provenance_id, memory.provenance.revision)
    if not warmth or not (derived := provenance.derive(character.adventure_id, [citation])):
        return
    persona, before = character.persona, get_feeling(character, audiences, player)
    felt = temperament.weigh(
        warmth, stubbornness=persona.stubbornness, attachment_style=persona.attachment_style
    )
    spirits = temperament.shift_spirits(before.spirits, felt)
    Feeling.objects.create(
        character=character,
        provenance=derived,
        audience=memory.thread.audience,
        player=player,
        trust_shift=temperament.shift_trust(before.trust, felt) if memory.player_id else 0,
        spirits=spirits,
        mood=temperament.name_mood(spirits),
    )


@transaction.atomic
def set_feeling(
    character: Character, player: Player, *, audience: str, mood: str | None, trust: float | None
) -> None:
    """Set mood or trust by hand. Play moves them on from there."""
    total = sum(_add_up_trust(_get_shifts(character.pk, (EVERYONE, player.audience)), player))
    Feeling.objects.create(
        character=character,
        provenance=Provenance.objects.create(adventure_id=character.adventure_id),
        audience=audience,
        player=player,
        trust_shift=0 if trust is None else trust - total,
        spirits=temperament.rate_mood(mood) if mood else None,
        mood=mood or "",
    )


def _add_up_trust(shifts: QuerySet[Feeling], player: Player | None) -> QuerySet[Feeling, float]:
    toward = shifts.filter(player=player).order_by().values("player")
    return toward.annotate(total=Sum("trust_shift")).values_list("total", flat=True)


def _get_shifts(character_id: int, audiences: Collection[str]) -> QuerySet[Feeling]:
    return Feeling.objects.filter(COUNTS, character=character_id, audience__in=audiences)


class CastEntry(NamedTuple):
    mood: str
    trust: str
    portrait_version: str | None


def read_cast_entries(player: Player) -> dict[int, CastEntry]:
    """Return each character's mood, trust and portrait for this player, by id, in one query."""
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
        pk: CastEntry(mood or temperament.CALM, _word_trust(trust or 0), version)
        for pk, mood, trust, version in rows
    }


def _word_trust(trust: float) -> str:
    return next(
        words for most, words in _TRUST_LABELS if round(temperament.clamp(trust), 4) <= most
    )
