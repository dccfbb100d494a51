"""Turn what a character felt into shifts of trust, each of which depends on those before it."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q, Sum

from personas import temperament
from personas.models import Feeling, Persona
from turns.audience import EVERYONE, for_player
from turns.provenance import COUNTS


def feel(persona: Persona, warmth: float) -> float:
    return temperament.weigh(
        warmth, stubbornness=persona.stubbornness, attachment_style=persona.attachment_style
    )


def recount(changed: Sequence[Feeling]) -> None:
    """Work out again the shifts of trust from these on, as a replay of the story would."""
    if not (changed := [each for each in changed if each.player_id or each.toward_id]):
        return
    toward = Q(player__in={each.player_id for each in changed} - {None})
    toward |= Q(toward__in={each.toward_id for each in changed} - {None})
    characters = {each.character_id for each in changed}
    shifts = Feeling.objects.filter(COUNTS, toward, character__in=characters)
    first = min(each.pk for each in changed)
    totals: dict[tuple[object, ...], float] = defaultdict(float)
    before = shifts.filter(pk__lt=first).values_list("character", "player", "toward", "audience")
    for *key, total in before.annotate(Sum("trust_shift")):
        totals[*key] = total
    moved = []
    for shift in shifts.filter(pk__gte=first).order_by("pk"):
        pair = shift.character_id, shift.player_id, shift.toward_id
        trust_shift = shift.trust_shift
        if shift.trust_set is not None and shift.player_id:
            audiences = {EVERYONE, for_player(shift.player_id)}
            trust_shift = shift.trust_set - sum(totals[*pair, each] for each in audiences)
        elif shift.felt is not None:
            trust = sum(totals[*pair, each] for each in {EVERYONE, shift.audience})
            trust_shift = temperament.shift_trust(
                temperament.clamp(trust), shift.felt * shift.heeded
            )
        totals[*pair, shift.audience] += trust_shift
        if trust_shift != shift.trust_shift:
            shift.trust_shift = trust_shift
            moved.append(shift)
    Feeling.objects.bulk_update(moved, ["trust_shift"])
