"""Record a reply's sources: the action that it answers, and the memories that it repeats (echoes).

When a source is forgotten or undone, the reply stays on the page but leaves the prompts.
"""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Q

from inference.prompts import Item, Prompt
from memory.models import Memory
from memory.prompt_context import LoadedHistory
from memory.recall.candidates import load_candidates
from memory.recall.term_cache import cache_terms
from memory.recall.terms import find_keywords, find_terms, stem
from prose.words import rate_rarity
from turns import provenance
from turns.models import Turn

SHORTEST_WORD_BYTES = 3
# A word that is in more of a prompt's memories than this identifies none of them.
MOST_HOLDERS = 3
_AUTHORED_SECTIONS = (
    *("instructions", "profile", "plot_essentials", "lore", "scene"),
    *("authors_note", "character_note"),
)


def find_echoes(reply: str, prompt: Prompt, reading: LoadedHistory) -> set[int]:
    """Return the ids of the memories whose distinctive words a reply repeats."""
    written = (item for name in _AUTHORED_SECTIONS for item in prompt.get_items(name))
    authored = [item for item in written if item.memory_id is None]  # Not a kept card's line.
    rarities = _rate_terms(reply)
    for term in frozenset().union(*map(_read_terms, authored)):
        rarities.pop(term, None)

    replies = {memory.id for memory in reading.recent if memory.mode == Turn.Mode.REPLY}
    items = [item for section in prompt.sections for item in section.items]
    shared = {item: _read_terms(item) & rarities.keys() for item in items}
    sources = {
        item.memory_id: terms
        for item, terms in shared.items()
        if item.memory_id and item.memory_id not in replies
    }
    for term in list(rarities):
        if sum(term in terms for terms in sources.values()) > MOST_HOLDERS:
            rarities[term] = 0
    # One rare word is enough, and so are a few that are merely uncommon.
    echoed = {pk for pk, terms in sources.items() if sum(rarities[term] for term in terms) >= 1}
    # A word that came by way of a summary or an earlier reply is traced to where it began.
    rare = {term for terms in shared.values() for term in terms if rarities[term] >= 1}
    return echoed | _find_first_holders(reading, rare)


def cite_echoes(memories: Sequence[Memory], action: Turn | None, echoed: Collection[int]) -> None:
    """Record what each witness's memory of a reply rests on.

    That is its own memory of each source where it has one, and else the speaker's.
    """
    rows = _read_sources(echoed, action.pk if action else None)
    own = {(mind_id, turn_id): cited for _, mind_id, turn_id, cited, _ in rows if turn_id}
    pairs = set()
    for memory in memories:
        cited = {own.get((memory.mind_id, action.pk))} if action else set()
        cited |= {own.get((memory.mind_id, row[2]), row[3]) for row in rows if row[0] in echoed}
        pairs |= {(memory.provenance_id, each) for each in cited if each}
    provenance.add_echoes(pairs, all_count=all(valid for *_, valid in rows))


def _read_sources(echoed: Collection[int], action_id: int | None) -> list[Any]:
    """Return the echoed memories, and every witness's memory of their turns and of the action."""
    of_turns = Q(turn__in=Memory.objects.filter(pk__in=echoed).values("turn"))
    of_turns |= Q(turn=action_id) if action_id else Q()
    sources = Memory.objects.filter(Q(pk__in=echoed) | of_turns & ~Q(origin=Memory.Origin.GLIMPSED))
    return list(sources.values_list("pk", "mind", "turn", "provenance", "valid"))


def _rate_terms(text: str) -> dict[str, float]:
    words = {word for word in find_keywords(text) if len(word) > 1}
    return {stem(w): rate_rarity(w) for w in words if len(w.encode()) >= SHORTEST_WORD_BYTES}


def _read_terms(item: Item) -> frozenset[str]:
    return _find_distinct_terms(item.text)


@cache_terms(len)
def _find_distinct_terms(text: str) -> frozenset[str]:
    return frozenset(find_terms(text))


def _find_first_holders(reading: LoadedHistory, terms: set[str]) -> set[int]:
    shelf = load_candidates(reading.scope, reading.threads, terms, {}) if terms else None
    if shelf is None:
        return set()
    holders = (shelf.columns["id"][shelf.find_rows([term])] for term in terms)
    return {int(ids.min()) for ids in holders if len(ids)}
