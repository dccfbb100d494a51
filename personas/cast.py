"""Find and move an adventure's characters. Each is created when its persona is first needed."""

from collections.abc import Iterable
from functools import lru_cache
from uuid import UUID

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from memory.models import Mind
from personas.models import Character, Persona
from personas.signals import character_moved, characters_born
from prose.words import split_words
from turns import events
from turns.errors import Missing
from turns.prepared import prepared

CACHED_PLACES = 1_024


def get_personas(adventure_id: UUID) -> QuerySet[Persona]:
    """Return the personas of an adventure's world, and its own."""
    adventure = apps.get_model("adventures.Adventure").objects.filter(pk=adventure_id)
    return Persona.objects.filter(
        Q(world__in=adventure.values("world")) | Q(adventure=adventure_id)
    )


def get_character(adventure_id: UUID, slug: str) -> Character:
    if found := _list_alive(adventure_id, slug, None):
        return found[0]
    if personas := list(get_personas(adventure_id).filter(slug=slug)[:1]):
        return ensure_characters(adventure_id, personas)[0]
    raise Missing(f"This adventure has no character {slug}.")


def get_cast(adventure_id: UUID) -> list[Character]:
    if unborn := list(get_unborn(adventure_id)):
        ensure_characters(adventure_id, unborn)
    return _list_alive(adventure_id, None, None)


def ensure_characters(adventure_id: UUID, personas: Iterable[Persona]) -> list[Character]:
    """Return these personas' characters, creating those that don't exist yet."""
    personas = list(personas)
    persona_ids = [persona.pk for persona in personas]
    characters = list_embodied(adventure_id, persona_ids)
    living = {character.persona_id for character in characters}
    unborn = [persona for persona in personas if persona.pk not in living]
    if not unborn:
        return characters
    try:
        with transaction.atomic():
            minds = Mind.objects.bulk_create(Mind(adventure_id=adventure_id) for _ in unborn)
            born = Character.objects.bulk_create(
                Character(adventure_id=adventure_id, persona=persona, mind=mind)
                for persona, mind in zip(unborn, minds, strict=True)
            )
            characters_born.send(Character, characters=born)
    except IntegrityError:
        if len(list_embodied(adventure_id, persona_ids)) == len(characters):
            raise
        return ensure_characters(
            adventure_id, personas
        )  # Another request got to some of them first.
    return list_embodied(adventure_id, persona_ids)


@transaction.atomic
def move_character(character: Character, place: str | None) -> None:
    """Put a character at a place: with "" in every scene, and with None back at its persona's.

    Undo doesn't take it back.
    """
    character.moved_to = place and " ".join(place.split())
    character.save(update_fields=["moved_to"])
    character_moved.send(Character, character=character)
    events.announce_cast_change(character.adventure_id)


def find_present(cast: Iterable[Character], place: str) -> list[Character]:
    """Return those who are in a scene at that place."""
    return [each for each in cast if not each.place or is_same_place(each.place, place)]


def is_same_place(one: str, other: str) -> bool:
    return _name_place(one) == _name_place(other)


@lru_cache(maxsize=CACHED_PLACES)
def _name_place(place: str) -> str:
    return " ".join(split_words(place)).removeprefix("the ") or place


def list_names(adventure_id: UUID) -> list[str]:
    """Return the name of everyone in the cast, without loading or creating characters."""
    return list(get_personas(adventure_id).values_list("name", flat=True))


def get_unborn(adventure_id: UUID) -> QuerySet[Persona]:
    """Return the personas that have no character in the adventure yet."""
    born = Character.objects.filter(adventure=adventure_id).values("persona")
    return get_personas(adventure_id).exclude(pk__in=born).order_by("pk")


@prepared
def _list_alive(
    adventure_id: UUID, slug: str | None, persona_ids: list[int] | None
) -> QuerySet[Character]:
    alive = Character.objects.filter(adventure=adventure_id)
    alive = alive if slug is None else alive.filter(persona__slug=slug)
    alive = alive if persona_ids is None else alive.filter(persona__in=persona_ids)
    return alive.select_related("persona", "mind").order_by("persona")


def list_living(adventure_id: UUID) -> list[Character]:
    """Return the characters that exist, without creating any."""
    return _list_alive(adventure_id, None, None)


def list_embodied(adventure_id: UUID, persona_ids: list[int]) -> list[Character]:
    return _list_alive(adventure_id, None, persona_ids)
