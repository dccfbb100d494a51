"""Starting rumors from what characters witness. It runs in the transaction that stores a turn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from memory.models import Memory
from personas.gossip import upkeep
from personas.gossip.links import choose_hearers, get_links
from personas.gossip.news import is_news
from personas.models import Rumor
from turns.models import Turn

_DEEDS_AND_WORDS = (Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.OBSERVED)
_SET_BY_AN_EDIT = ("seed", "untold", "stage", "ticket")


@dataclass
class _Witness:
    character_id: int
    slug: str
    chances: dict[str, float] = field(default_factory=dict)


def start_rumors(adventure_id: UUID, memories: Sequence[Memory], *, wake: bool) -> None:
    """Roll the links of each witness of news as they are now, and wake the rumors that wait.

    With no news, that takes no query.
    """
    by_turn: dict[int | None, list[Memory]] = defaultdict(list)
    for memory in memories:
        if memory.mode in _DEEDS_AND_WORDS:
            by_turn[memory.turn_id].append(memory)
    news = [held for held in by_turn.values() if is_news(held[0].text)]
    started = bool(news) and _store_rumors(adventure_id, news)
    if started or wake:
        upkeep.spread_soon(adventure_id, wake=wake)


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
