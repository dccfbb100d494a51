"""Say how each turn of a stretch strikes those who witness it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from memory.claims.claim import Claim
from memory.claims.people import find_named
from memory.claims.stretches import Stretch
from memory.classifier.warmth import rate_warmth
from memory.notebooks.storage import NoteSource
from turns.models import Turn

# How much nearer to grave a deed is if the whole town would talk of it.
NOTORIETY = 0.6
# With no model: what an onlooker feels of that which is done to another.
ONLOOKERS_SHARE = 0.8


@dataclass(frozen=True)
class Deed:
    turn_id: int | None
    doer: str
    # From -1 to 1, as in a `Claim`.
    repute: float
    trust: Mapping[int, float] = field(default_factory=dict)
    mood: Mapping[int, float] = field(default_factory=dict)
    # Set if the witnesses were only told of it, so that it moves them only if they believe it.
    matter: str = ""


def weigh_claim(claim: Claim) -> Claim:
    """Let a model's claim of a deed weigh more if people would talk of it."""

    def weigh(strength: float) -> float:
        room = (strength > 0) - (strength < 0) - strength
        return strength + room * NOTORIETY * claim.newsworthiness

    trust = {mind_id: weigh(strength) for mind_id, strength in claim.trust.items()}
    return replace(claim, repute=weigh(claim.repute), trust=trust)


def list_claimed(claims: Sequence[Claim]) -> list[Deed]:
    return [
        Deed(c.source.turn_id, c.doer, c.repute, c.trust, c.mood, c.matter if c.told else "")
        for c in claims
        if c.text and (c.doer or c.mood)
    ]


def guess_deeds(
    stretch: Stretch, turns: Sequence[NoteSource], names: Mapping[int, str]
) -> list[Deed]:
    """Rate turns with the classifier. `names` has the characters' by their minds."""
    present = {
        each.mind_id: names[each.mind_id] for each in stretch.witnesses if each.mind_id in names
    }
    deeds = []
    for turn in turns:
        others = {pk: name for pk, name in present.items() if not turn.is_called(name)}
        is_deed = others and not turn.is_narration
        if warmth := is_deed and rate_warmth(turn.text, is_prose=turn.is_prose):
            trust = dict.fromkeys(_find_targets(turn, others), warmth)
            deeds.append(Deed(turn.turn_id, turn.turn__speaker, warmth * ONLOOKERS_SHARE, trust))
    return deeds


def credit_claims(claims: Sequence[Claim], deeds: Sequence[Deed]) -> list[Claim]:
    """Give a turn's guessed deed to the claim that tells of it, so that it travels as that does."""
    untold = {deed.turn_id: deed for deed in deeds}
    credited = []
    for claim in claims:
        is_prose = claim.source.is_prose
        is_it = claim.source.turn_id in untold and rate_warmth(claim.words, is_prose=is_prose)
        deed = untold.pop(claim.source.turn_id) if is_it else None
        credited.append(replace(claim, doer=deed.doer, repute=deed.repute) if deed else claim)
    return credited


def _find_targets(turn: NoteSource, present: Mapping[int, str]) -> list[int]:
    """Return the minds of those who are addressed, else named, else of the only one there."""
    is_players = turn.mode not in (Turn.Mode.REPLY, Turn.Mode.OBSERVED)
    names = find_named(turn.addressee, present.values()) or find_named(turn.text, present.values())
    if is_players and not turn.addressee and (to := turn.turn__character__mind) and to in present:
        return [to]
    if names:
        return [pk for pk, name in present.items() if name in names]
    return list(present) if len(present) == 1 and turn.mode != Turn.Mode.REPLY else []
