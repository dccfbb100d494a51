"""Let deeds, seen or heard of, move the feelings of each character who learns of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, Q

from memory.claims.deeds import Deed
from memory.claims.people import find_bearer
from memory.models import Note, Thread
from memory.notebooks.storage import NoteSource
from personas import cast, temperament, trust
from personas.beliefs import changes
from personas.beliefs.holdings import Minds, read_on_matters
from personas.beliefs.weighing import Stance
from personas.models import Character, Feeling, Rumor
from turns import provenance
from turns.audience import EVERYONE
from turns.database import in_batches
from turns.models import Player, Provenance
from turns.provenance import COUNTS, Citation

# What a deed that is only heard of does, of what it would do to an onlooker.
HEARSAY_SHARE = 0.7


class _People:
    """An adventure's characters by their minds, and whom a doer's name stands for."""

    def __init__(self, adventure_id: UUID) -> None:
        self.adventure_id = adventure_id
        self.by_mind = {each.mind_id: each for each in cast.list_living(adventure_id)}
        self._by_name = {each.persona.name: each for each in self.by_mind.values()}
        self._found: dict[tuple[str, int | None], dict[str, Any]] = {}

    def find(self, name: str, player_id: int | None) -> dict[str, Any]:
        """Return a feeling's fields for its object. The player of that turn comes first."""
        if name and (name, player_id) not in self._found:
            self._found[name, player_id] = self._look_up(name, player_id)
        return self._found.get((name, player_id), {})

    def _look_up(self, name: str, player_id: int | None) -> dict[str, Any]:
        called = Q(pk=player_id) | Q(name__iexact=name) | Q(name="", external_id__iexact=name)
        players = list(Player.objects.filter(called, adventure=self.adventure_id))
        own = {str(each): each for each in players if each.pk == player_id}
        people = {str(each): each for each in players} | self._by_name | own
        person = people.get(find_bearer(name, people) or "")
        if isinstance(person, Character):
            return {"toward": person}
        return {"player_id": person.pk} if person else {}


def follow_reading(
    adventure_id: UUID, memories: Sequence[NoteSource], deeds: Sequence[Deed], *, by_model: bool
) -> None:
    """Store what a reading makes of these memories, in place of the first guess at each."""
    if not (deeds or by_model):
        return
    memories = [each for each in memories if not each.mind__is_narrator]
    # Version 0.1.0 didn't note a feeling's memory. With a reply and no memory, it is an emote's.
    cited = [each.provenance_id for each in memories if not each.is_own_reply]
    made = Q(memory__in=[m.id for m in memories]) | Q(provenance__sources__cited__in=cited)
    characters = Character.objects.filter(adventure=adventure_id)
    guesses = Feeling.objects.filter(COUNTS, made, character__in=characters).annotate(
        cited=F("provenance__sources__cited")
    )
    earlier = {
        (each.cited, each.player_id, each.toward_id, each.matter): each
        for each in guesses.select_related("provenance")
    }
    shifts = _list_shifts(_People(adventure_id), memories, deeds) if deeds else {}
    new = []
    for guess in earlier.values():
        guess.felt, guess.cheer, guess.mood, guess.spirits = 0, 0, "", None
    for key, (shift, citation) in shifts.items():
        if key in earlier:
            guess = earlier[key]
            guess.felt, guess.cheer, guess.memory_id = shift.felt, shift.cheer, shift.memory_id
        else:
            new.append((shift, citation))
    Feeling.objects.bulk_update(earlier.values(), ["felt", "cheer", "mood", "spirits", "memory"])
    _store(adventure_id, new, earlier.values())


def follow_claims(notes: Sequence[Note]) -> None:
    """Reconsider the deeds that new claims tell of, bear out or deny."""
    threads = Thread.objects.filter(pk__in={note.thread_id for note in notes})
    _follow(Q(character__mind__in=threads.values("mind")), {note.matter for note in notes})


def follow_rumors(adventure_id: UUID, heard: Sequence[Rumor]) -> None:
    """Move the new hearers of some claims: a reputation arrives before its bearer."""
    first_hands = {rumor.first_hand_id for rumor in heard if rumor.claims}
    claims = Note.objects.filter(COUNTS, memory__in=first_hands).exclude(matter="")
    deeds = [claim for claim in claims if claim.doer and claim.repute]
    people = _People(adventure_id) if deeds else None
    new = []
    for rumor in heard:
        memory = rumor.memory
        for claim in deeds:
            whom = people.find(claim.doer, rumor.player_id) if people else {}
            is_told = claim.memory_id == rumor.first_hand_id and claim.topic in rumor.claims
            if is_told and whom and whom.get("toward") != rumor.character:
                shift = _feel(rumor.character, claim.repute, None, is_hearsay=True, **whom)
                shift.memory, shift.audience = memory, memory.thread.audience
                shift.matter = claim.matter
                new.append((shift, Citation(memory.provenance.pk, memory.provenance.revision)))
    _store(adventure_id, new)
    matters = {claim.matter for claim in claims} | {rumor.matter for rumor in heard}
    follow_matters((rumor.character.mind_id, matter) for rumor in heard for matter in matters)


def follow_matters(claims: Iterable[tuple[int, str]]) -> None:
    """Reconsider the deeds that these minds have heard of on these matters."""
    for batch in in_batches({pair for pair in claims if pair[1]}):
        minds, matters = map(set, zip(*batch, strict=True))
        _follow(Q(character__mind__in=minds), matters)


def _follow(minds: Q, matters: Collection[str]) -> None:
    shifts = Feeling.objects.filter(COUNTS, minds, matter__in=set(matters) - {""})
    trust.recount(_reconsider(list(shifts.annotate(mind_id=F("character__mind")))))


def follow_changes(provenance_ids: Collection[int]) -> None:
    """Leave later feelings as they would be, had these rows always counted as they do now."""
    shifts = [
        shift
        for batch in in_batches(provenance_ids)
        for shift in Feeling.objects.filter(provenance__in=batch)
    ]
    trust.recount(shifts)
    claims = changes.list_claims_of(provenance_ids)
    matters = [(note.thread.mind_id, note.matter) for note in claims]
    if moved := [each for each in shifts if each.trust_shift and not each.matter]:
        later = Feeling.objects.filter(
            character__in={each.character_id for each in moved}, pk__gt=min(e.pk for e in moved)
        )
        matters += later.exclude(matter="").values_list("character__mind", "matter")
    follow_matters(matters)
    if claims or moved:
        changes.announce_standing((claims or moved)[0].provenance.adventure_id, provenance_ids)


def _list_shifts(
    people: _People, memories: Sequence[NoteSource], deeds: Sequence[Deed]
) -> dict[tuple[Any, ...], tuple[Feeling, Citation]]:
    """Return the strongest shift for each memory, object and matter."""
    witnesses = defaultdict(list)
    for memory in memories:
        witnesses[memory.turn_id].append(memory)
    shifts: dict[tuple[Any, ...], tuple[Feeling, Citation]] = {}
    for deed in deeds:
        for memory in witnesses[deed.turn_id]:
            character = people.by_mind[memory.mind_id]
            whom = people.find(deed.doer, memory.turn__player)
            # Nobody is swayed by their own deed, or by their own telling of another's.
            is_own = whom.get("toward") == character or (deed.matter and memory.is_own_reply)
            whom = {} if is_own else whom
            strength = deed.trust.get(memory.mind_id, deed.repute) if whom else 0
            mood = deed.mood.get(memory.mind_id)
            shift = _feel(character, strength, mood, is_hearsay=bool(deed.matter), **whom)
            shift.memory_id, shift.audience = memory.id, memory.thread__audience
            shift.matter = deed.matter
            key = (memory.provenance_id, shift.player_id, shift.toward_id, shift.matter)
            if _measure(shift) > (_measure(shifts[key][0]) if key in shifts else 0):
                shifts[key] = shift, memory.citation
    return shifts


def _feel(
    character: Character, strength: float, mood: float | None, *, is_hearsay: bool, **whom: Any
) -> Feeling:
    share = HEARSAY_SHARE if is_hearsay else 1
    felt = share * trust.feel(character.persona, temperament.magnify(strength))
    cheer = felt if mood is None else trust.feel(character.persona, temperament.magnify(mood))
    return Feeling(character=character, felt=felt, cheer=cheer, **whom)


def _measure(shift: Feeling) -> float:
    return abs(shift.felt or 0) + abs(shift.cheer)


def _store(
    adventure_id: UUID, new: Sequence[tuple[Feeling, Citation]], changed: Iterable[Feeling] = ()
) -> None:
    """The caller has locked what the new ones cite."""
    for shift, _ in new:
        shift.provenance = Provenance(adventure_id=adventure_id)
    Provenance.objects.bulk_create(shift.provenance for shift, _ in new)
    provenance.cite((shift.provenance, citation) for shift, citation in new)
    stored = Feeling.objects.bulk_create(shift for shift, _ in new)
    shifts = [*stored, *changed]
    trust.recount(shifts)
    changes.announce_trust(adventure_id, [each for each in shifts if not each.matter])


def _reconsider(shifts: Sequence[Any]) -> list[Feeling]:
    """Heed a deed that was heard of once, and only while it is believed. Return those changed."""
    if not shifts:
        return []
    minds = Minds(read_on_matters({s.mind_id for s in shifts}, {s.matter for s in shifts}))
    flipped = []
    for shift in shifts:
        audiences = (EVERYONE, shift.audience)
        held = [e for e in minds.by_matter[shift.mind_id, shift.matter] if e.audience in audiences]
        own = next((e for e in held if e.memory.pk == shift.memory_id and e.note.doer), None)
        is_heeded = own is not None and not any(
            each.note.doer and each.note.against == own.note.against and not each.is_own_word
            for each in held
            if each.key < own.key
        )
        if own and is_heeded:
            is_heeded = minds.judge(own, audiences, as_it_came=True).stance == Stance.BELIEVED
        if is_heeded != shift.heeded:
            shift.heeded = is_heeded
            flipped.append(shift)
    Feeling.objects.bulk_update(flipped, ["heeded"])
    return flipped
