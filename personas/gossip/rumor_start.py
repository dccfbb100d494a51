"""Start rumors from the claims that characters file, in the transaction that files them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID, uuid4

from django.db.models import Exists, F, OuterRef

from memory import upkeep as memory_upkeep
from memory.claims.stretches import Stretch
from memory.classifier.labels import tells_something
from memory.models import Memory, Note
from personas.executive.speech_limits import get_attending
from personas.gossip import upkeep
from personas.gossip.links import choose_hearers, get_links
from personas.gossip.retelling import WORTH_TELLING
from personas.models import Rumor
from turns.models import Turn

# How long news waits for more turns before a model reads it, when a game is driving.
SHORT_LULL = timedelta(seconds=10)

_SET_BY_AN_EDIT = ("seed", "untold", "stage", "ticket")


@dataclass
class _Witness:
    character_id: int
    slug: str
    chances: dict[str, float] = field(default_factory=dict)


def follow_claims(adventure_id: UUID, notes: Sequence[Note]) -> None:
    if news := {note.memory_id for note in notes if note.newsworthiness >= WORTH_TELLING}:
        # A turn that is read a second time, as after an upgrade, may have been passed on already.
        told = Rumor.objects.filter(hops=1, memory__provenance__withdrawn=False)
        is_told = Exists(told.filter(first_hand=OuterRef("pk")))
        memories = Memory.objects.filter(~is_told, pk__in=news, mind__is_narrator=False)
        # What a character says, only those who hear it pass on.
        heard = memories.exclude(mode=Turn.Mode.REPLY, turn__character__mind=F("mind"))
        start_rumors(adventure_id, list(heard.select_related("turn").order_by("pk")), wake=False)


def start_rumors(adventure_id: UUID, memories: Sequence[Memory], *, wake: bool) -> None:
    """Roll the links of each witness of these turns as they are now."""
    by_turn: dict[int | None, list[Memory]] = defaultdict(list)
    for memory in memories:
        by_turn[memory.turn_id].append(memory)
    if (memories and _store_rumors(adventure_id, list(by_turn.values()))) or wake:
        upkeep.spread_soon(adventure_id)


def hurry_news(stretch: Stretch) -> None:
    """Have a stretch read soon if it may hold a rumor that a game is waiting for.

    A player in the browser takes longer over a post, and would pay for a reading after each.
    """
    first, turns = stretch.witnesses[0], stretch.turns
    if (
        _read_witnesses(first.mind__adventure, {each.mind_id for each in stretch.witnesses})
        and not get_attending().filter(player=turns[-1].turn__player).exists()
        and any(tells_something(turn.text) for turn in turns if turn.mode != Turn.Mode.REPLY)
    ):
        memory_upkeep.read_after_lull(first.mind__adventure, first.thread_id, sooner=SHORT_LULL)


def _store_rumors(adventure_id: UUID, news: list[list[Memory]]) -> bool:
    witnesses = _read_witnesses(adventure_id, {memory.mind_id for held in news for memory in held})
    rumors = []
    for held in news:
        seed = uuid4()
        rumors += [
            _start_rumor(adventure_id, seed, memory, witnesses[memory.mind_id])
            for memory in held
            if memory.mind_id in witnesses
        ]
    # An edited turn is new news. The rumors of its old text have been withdrawn.
    Rumor.objects.bulk_create(
        rumors, update_conflicts=True, unique_fields=["memory"], update_fields=_SET_BY_AN_EDIT
    )
    return any(rumor.untold for rumor in rumors)


def _start_rumor(adventure_id: UUID, seed: UUID, memory: Memory, witness: _Witness) -> Rumor:
    untold = choose_hearers(seed, witness.slug, witness.chances)
    return Rumor(
        adventure_id=adventure_id,
        seed=seed,
        character_id=witness.character_id,
        memory=memory,
        first_hand=memory,
        player_id=memory.turn.player_id if memory.turn else None,
        chain=[{"slug": None, "name": memory.speaker}],
        untold=untold,
        stage=Rumor.Stage.DUE if untold else Rumor.Stage.SPENT,
    )


def _read_witnesses(adventure_id: UUID, mind_ids: set[int]) -> dict[int, _Witness]:
    """Return by their minds the witnesses who have links."""
    witnesses: dict[int, _Witness] = {}
    links = get_links(adventure_id).filter(teller__characters__mind__in=mind_ids)
    teller = ("teller__characters__mind", "teller__characters", "teller__slug")
    rows = links.values_list(*teller, "hearer__slug", "leak_chance")
    for mind_id, character_id, slug, hearer, chance in rows:
        witnesses.setdefault(mind_id, _Witness(character_id, slug)).chances[hearer] = chance
    return witnesses
