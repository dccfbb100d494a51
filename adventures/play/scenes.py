"""Loading the story's state, and finding which characters are at its current place."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Exists, Q, QuerySet, Subquery

from adventures.models import Adventure
from adventures.state.name_matching import find_name
from adventures.state.selectors import get_shared_snapshot, read_shared
from adventures.state.values import Shared
from memory.models import Mind
from personas.cast import CACHED_PLACES, find_present, get_cast, get_unborn, is_same_place
from personas.models import Character
from personas.models.personas import split_lines
from turns.models import Player
from turns.players import get_story_players
from turns.prepared import prepared


@dataclass(frozen=True)
class Scene:
    place: str
    present: list[Character]
    narrator: Mind

    @property
    def witnesses(self) -> list[Mind]:
        return [self.narrator, *(character.mind for character in self.present)]

    def find_character(self, name: str) -> Character | None:
        """Return the one present who has that slug or name."""
        named = {each.persona.name: each for each in self.present}
        named |= {each.persona.slug: each for each in self.present}
        return named.get(find_name(name, named) or "")


@dataclass(frozen=True)
class StoryState:
    """What a reply in the story is written from, apart from memories."""

    shared: Shared
    # Everyone who reads the story.
    readers: list[Player]


def load_story(adventure: Adventure, player: Player) -> StoryState:
    """Read the story as it is now, and `adventure.narrator` and `.cast` with it, in one query.

    `player` must have joined the story. Other players and new personas each take a query more.
    """
    minds: list[Any] = _read_minds(adventure.pk, player.pk)
    narrator = adventure.narrator = next(mind for mind in minds if mind.is_narrator)
    if narrator.has_unborn:
        adventure.cast = get_cast(adventure.pk)
    else:
        adventure.cast = [mind.character for mind in minds if not mind.is_narrator]
    readers = get_story_players(adventure.pk) if narrator.has_other_readers else [player]
    return StoryState(read_shared(adventure, narrator.shared), readers)


@prepared
def _read_minds(adventure_id: UUID, player_id: int) -> QuerySet[Mind]:
    readers = Player.objects.filter(adventure=adventure_id, in_story=True)
    minds = Mind.objects.filter(
        Q(is_narrator=True) | Q(character__isnull=False), adventure=adventure_id
    )
    return (
        minds.select_related("character__persona")
        .order_by("character__persona")
        .annotate(
            shared=Subquery(get_shared_snapshot(adventure_id)),
            has_unborn=Exists(get_unborn(adventure_id)),
            has_other_readers=Exists(readers.exclude(pk=player_id)),
        )
    )


def read_scene(adventure: Adventure, location: str) -> Scene:
    """Return the scene at a location, which a player or a model may have worded freely."""
    place = _find_place(location, tuple(list_places(adventure)))
    return Scene(place, find_present(adventure.cast, place), adventure.narrator)


@lru_cache(maxsize=CACHED_PLACES)
def _find_place(location: str, places: tuple[str, ...]) -> str:
    return find_name(location, places, loosely=True) or location


def list_places(adventure: Adventure) -> list[str]:
    """Return the world's places, and any other that a character is at."""
    places = split_lines(adventure.world.places) if adventure.world else []
    for place in dict.fromkeys(character.place for character in adventure.cast):
        if place and not any(is_same_place(place, known) for known in places):
            places.append(place)
    return places
