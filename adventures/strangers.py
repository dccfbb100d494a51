"""Offer as a character someone whom the narration keeps naming, and give them their past."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from django.db import transaction

from adventures import newcomers
from adventures.models import Adventure, NameChoice
from adventures.play.scenes import list_places
from memory.claims.mentions import group_by_name, list_keys, list_uses, make_key, spell_name
from memory.late_witness import share_memories
from memory.models import ClaimKind, Memory, Note
from memory.recall.terms import find_terms
from memory.recent_history import is_narration
from memory.scope import Scope
from personas import cast
from personas.models import Character
from prose.posts import Kind, drop_unspoken, split_post
from prose.proper_names import Candidate, Clue, find_candidates
from turns import events, players
from turns.errors import Missing
from turns.models.log import NARRATOR
from turns.provenance import COUNTS

SEARCHED_TURNS = 300
# Of each, as a longer post is searched by its start.
SEARCHED_CHARACTERS = 4_000
# Someone is offered once narration names them in this many turns, and has them act in that many.
NAMING_TURNS = 3
ACTING_TURNS = 2
# They are taken to have stayed between two turns that name them, with up to this many between.
LONGEST_GAP_TURNS = 5
REMEMBERED_TURNS = 100


class Stranger(NamedTuple):
    name: str
    # The narrator's memories of the scenes that they were in, oldest first.
    memory_ids: list[int]


class _Told(NamedTuple):
    """A public turn of the story, as the narrator remembers it."""

    id: int
    mode: str
    speaker: str
    text: str
    place: str


class _Sighting(NamedTuple):
    key: str
    name: str
    clues: int
    memory_id: int


def list_strangers(adventure: Adventure) -> list[Stranger]:
    """Return those who may be made characters, the last seen first."""
    if not adventure.keeps_cards:
        return []
    known = Scope.in_public(adventure.narrator).get_memories()
    known = known.filter(thread__conversation=adventure.story_id, origin=Memory.Origin.WITNESSED)
    rows = known.order_by("-position").values_list(*_Told._fields)[:SEARCHED_TURNS]
    story = list(map(_Told._make, rows))[::-1]
    taken = _list_taken_keys(adventure, story)

    strangers = []
    for name, sightings in group_by_name(_sight(story), least_turns=NAMING_TURNS).items():
        acts = {each.memory_id for each in sightings if each.clues & Clue.SUBJECT}
        # A rare word may open sentences and still be no more than "Gulls".
        is_sure = any(each.clues & (Clue.CAPITAL | Clue.ABOUT) for each in sightings)
        if is_sure and len(acts) >= ACTING_TURNS and make_key(name) not in taken:
            seen_in = {each.memory_id for each in sightings}
            strangers.append(Stranger(name, _find_scenes(story, name, seen_in)))
    return sorted(strangers, key=lambda each: (-each.memory_ids[-1], each.name))


@transaction.atomic
def accept(
    adventure: Adventure, name: str, archetype: str = "", description: str = ""
) -> Character:
    """Make a character of a stranger on offer, who remembers the scenes that they were in."""
    stranger = _get_stranger(adventure, name)
    # No description is taken from the story, because undo couldn't take it back.
    character = newcomers.add_newcomer(adventure, stranger.name, archetype, description)
    share_memories(adventure.story, stranger.memory_ids, character.mind)
    return character


@transaction.atomic
def dismiss(adventure: Adventure, name: str) -> None:
    key = make_key(_get_stranger(adventure, name).name)
    NameChoice.objects.update_or_create(adventure=adventure, key=key, defaults={"dismissed": True})
    events.announce_cast_change(adventure.pk)


def _get_stranger(adventure: Adventure, name: str) -> Stranger:
    for stranger in list_strangers(adventure):
        if make_key(stranger.name) == make_key(name):
            return stranger
    raise Missing(f"The story offers nobody called {name}.")


def _list_taken_keys(adventure: Adventure, story: Sequence[_Told]) -> set[str]:
    """Return the keys of the cast, the players, the places, and those who were turned down."""
    personas = cast.get_personas(adventure.pk).values_list("name", "nickname")
    people = [NARRATOR, *(name for names in personas for name in names)]
    people += map(str, players.get_story_players(adventure.pk))
    dismissed = adventure.name_choices.filter(dismissed=True).values_list("key", flat=True)
    return {
        *(make_key(word) for name in people for word in (name, *name.split())),
        *list_keys({*list_places(adventure), *(turn.place for turn in story)}),
        *dismissed,
    }


def _sight(story: Sequence[_Told]) -> Iterator[_Sighting]:
    """Yield the names in the narration's own prose. Someone who is only spoken of isn't there."""
    narration = [turn for turn in story if is_narration(turn.mode, turn.speaker)]
    claims = Note.objects.filter(COUNTS, memory__in=[turn.id for turn in narration], by_model=True)
    doers = defaultdict(set)
    for memory_id, about in claims.filter(kind=ClaimKind.EVENT).values_list("memory", "about"):
        # In a script that has capitals, what goes without one is a thing.
        if spell_name(about) and not about.islower():
            doers[about].add(memory_id)

    for turn in narration:
        text = drop_unspoken(turn.text)[:SEARCHED_CHARACTERS]
        prose = [part for part in split_post(text, is_prose=True) if part.kind == Kind.ACTION]
        found = [
            each
            for each in find_candidates(text)
            if any(part.start <= each.start < part.end for part in prose)
        ]
        said = _spell(" ".join(part.text for part in prose)) if doers else ""
        found += [
            Candidate(name, Clue.ABOUT | (Clue.SUBJECT if turn.id in acted_in else 0))
            for name, acted_in in doers.items()
            if f" {spell_name(name)} " in said
        ]
        yield from (_Sighting(*use, turn.id) for use in list_uses(found))


def _find_scenes(story: Sequence[_Told], name: str, seen_in: set[int]) -> list[int]:
    """Return the turns that show someone, those between, and an action that calls them by name."""
    shown = [number for number, turn in enumerate(story) if turn.id in seen_in]
    present = set(shown)
    for first, last in pairwise(shown):
        is_one_place = len({turn.place for turn in story[first : last + 1]}) == 1
        if is_one_place and last - first - 1 <= LONGEST_GAP_TURNS:
            present.update(range(first, last))
    for number in filter(None, shown):
        before = story[number - 1]
        is_addressed = f" {spell_name(name)} " in _spell(drop_unspoken(before.text))
        if is_addressed and before.place == story[number].place:
            present.add(number - 1)
    return [story[number].id for number in sorted(present)][-REMEMBERED_TURNS:]


def _spell(text: str) -> str:
    return f" {' '.join(find_terms(text))} "
