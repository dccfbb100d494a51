"""Send `beliefs_changed`. The beliefs are read only if a receiver asks for them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from uuid import UUID

from django.db.models import Q

from memory.claims.heard import list_heard
from memory.models import Memory, Note
from personas.beliefs.holdings import Held, Minds, read_held, read_on_matters
from personas.beliefs.selectors import Belief, describe, keep_believing
from personas.beliefs.weighing import Stance
from personas.models import Feeling
from personas.signals import beliefs_changed
from turns.audience import EVERYONE
from turns.database import in_batches
from turns.models import Source
from turns.provenance import Citation

# A change of trust is followed through this many of a character's latest beliefs from that teller.
MOST_RECONSIDERED = 200


def announce_new(adventure_id: UUID, memory_ids: Collection[int]) -> None:
    """Announce the claims in these memories, and the beliefs whose stance they change."""
    _send(adventure_id, partial(_list_new, list(memory_ids)))


def announce_trust(adventure_id: UUID, shifts: Sequence[Feeling]) -> None:
    """Announce the beliefs whose stance these shifts of trust in their tellers change."""
    if shifts := [each for each in shifts if each.felt or each.trust_shift]:
        _send(adventure_id, partial(_list_swayed, shifts))


def announce_standing(adventure_id: UUID, provenance_ids: Collection[int]) -> None:
    """Announce the beliefs on the matters of claims that have started or stopped counting."""
    _send(adventure_id, partial(_list_reopened, provenance_ids))


def list_claims_of(provenance_ids: Collection[int]) -> list[Note]:
    """Return the claims with these provenances, seen or heard, whether or not they count."""
    claims: list[Note] = []
    for batch in in_batches(provenance_ids):
        claims += (
            Note.objects.filter(provenance__in=batch).exclude(kind="").select_related("thread")
        )
        heard = Memory.objects.filter(provenance__in=batch, turn=None, rumor__isnull=False)
        claims += list_heard(heard, counting=False)
    return claims


def _send(adventure_id: UUID, read: Callable[[], list[Belief]]) -> None:
    beliefs_changed.send(Belief, adventure_id=adventure_id, read=cache(read))


def _list_new(memory_ids: list[int]) -> list[Belief]:
    new = [
        h for ids in in_batches(memory_ids) for h in read_held(Memory.objects.filter(pk__in=ids))
    ]
    minds, keys = Minds.around(new), {each.key for each in new}
    beliefs = describe(new, minds, None)
    for cause in new:
        note = cause.note
        older = [
            *minds.by_matter[cause.mind_id, cause.matter],
            *minds.by_topic[cause.mind_id, note.topic, note.player_id],
        ]
        older = [each for each in dict.fromkeys(older) if each.key not in keys]
        beliefs += _list_changed(older, minds, cause.audience, cause.citation)
    return beliefs


def _list_swayed(shifts: Sequence[Feeling]) -> list[Belief]:
    beliefs = []
    for shift in shifts:
        minds = Minds.around(_read_told(shift))
        held = [each for matter in minds.by_matter.values() for each in matter]
        cause = Citation(shift.provenance_id, shift.provenance.revision)
        beliefs += _list_changed(held, minds, shift.audience, cause)
    return beliefs


def _read_told(shift: Feeling) -> list[Held]:
    told = Q(player=shift.player_id)
    if shift.toward_id:
        told = Q(turn__character=shift.toward_id) | Q(turn=None, speaker=str(shift.toward))
    memories = Memory.objects.filter(told, mind=shift.character.mind_id)
    latest = keep_believing(memories).order_by("-pk").values("pk")[:MOST_RECONSIDERED]
    return read_held(Memory.objects.filter(pk__in=latest))


def _list_changed(held: list[Held], minds: Minds, audience: str, cause: Citation) -> list[Belief]:
    """A private cause changes a public belief only for its own audience."""
    beliefs = []
    for each in held:
        within = {EVERYONE, audience, each.audience}
        if len(within) > 2:
            continue
        before = minds.judge(each, within, without=[cause.provenance_id])
        if before.stance != minds.judge(each, within).stance:
            [belief] = describe([each], minds, within)
            narrowest = each.audience if audience == EVERYONE else audience
            citations = sorted({*belief.citations, cause})
            beliefs.append(replace(belief, audience=narrowest, citations=citations))
    return beliefs


def _list_reopened(provenance_ids: Collection[int]) -> list[Belief]:
    held: dict[tuple[int, int], Held] = {}
    for claims in in_batches(list_claims_of(provenance_ids)):
        mind_ids = {note.thread.mind_id for note in claims}
        found = read_on_matters(mind_ids, {n.matter for n in claims}, {n.topic for n in claims})
        held |= {each.key: each for each in found}
    everything = list(held.values())
    beliefs = _retrace(everything, Minds.around(everything), EVERYONE)
    flipped = defaultdict(list)
    for batch in in_batches(provenance_ids):
        shifts = Feeling.objects.filter(provenance__in=batch).exclude(trust_shift=0)
        for shift in shifts.select_related("provenance", "character", "toward__persona"):
            flipped[shift.character_id, shift.player_id, shift.toward_id].append(shift)
    return beliefs + [each for group in flipped.values() for each in _list_swayed_back(group)]


def _list_swayed_back(flipped: Sequence[Feeling]) -> list[Belief]:
    """Return the beliefs that change as shifts of trust in one teller start or stop counting."""
    now = Minds.around(_read_told(flipped[0]))
    before = now.revert(flipped)
    # What cited a belief and one of these shifts has fallen, though the belief may not have.
    cited: set[int] = set()
    for batch in in_batches([each.provenance_id for each in flipped]):
        citing = Source.objects.filter(cited__in=batch, echo=False).values("derived")
        cited.update(Source.objects.filter(derived__in=citing).values_list("cited", flat=True))
    beliefs = []
    for audience in sorted({each.audience for each in flipped}):
        swayed = [
            each
            for each in chain.from_iterable(now.by_matter.values())
            if len(within := {EVERYONE, audience, each.audience}) <= 2
            if each.note.provenance_id in cited
            or before.judge(each, within).stance != now.judge(each, within).stance
        ]
        beliefs += _retrace(swayed, now, audience)
    return beliefs


def _retrace(held: Sequence[Held], minds: Minds, audience: str) -> list[Belief]:
    """Describe beliefs as an audience would find them, and mark those never believed."""
    within = None if audience == EVERYONE else (EVERYONE, audience)
    return [
        replace(
            belief,
            audience=audience if within else each.audience,
            never_believed=belief.stance != Stance.BELIEVED
            and not minds.was_ever_believed(each, within or (EVERYONE, each.audience)),
        )
        for each, belief in zip(held, describe(held, minds, within), strict=True)
    ]
