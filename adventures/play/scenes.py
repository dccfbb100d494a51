"""The story's current place, and the characters who are there."""

from dataclasses import dataclass
from functools import lru_cache

from adventures.models import Adventure
from adventures.state.names import find_name
from memory.models import Mind
from personas.cast import CACHED_PLACES, find_present, is_same_place
from personas.models import Character
from personas.models.personas import split_lines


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
