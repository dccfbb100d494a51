"""List characters as models, each named by its slug and adventure: `marta@ID`."""

import re
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import Http404

from accounts.models import User
from adventures import access
from adventures.models import Adventure
from personas import cast
from personas.models import Character, Persona
from turns.errors import Missing

# The list has no pages, so it covers the adventures that were played last.
LISTED_ADVENTURES = 100

_MODEL_ID = re.compile(r"([-\w]+)@([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


class NoSuchModel(Missing):
    code = "model_not_found"

    def __init__(self) -> None:
        super().__init__(
            "There is no such model. One is named CHARACTER@ADVENTURE_ID: /v1/models lists them."
        )


def list_models(user: User) -> list[dict[str, Any]]:
    playable = access.get_playable_adventures(user).order_by("-played_at")
    adventures = list(playable[:LISTED_ADVENTURES])
    worlds = {each.world_id for each in adventures if each.world_id}
    personas = Persona.objects.filter(Q(world__in=worlds) | Q(adventure__in=adventures))
    personas = personas.only("slug", "name", "world", "adventure").order_by("slug")
    return [
        describe_model(adventure, persona)
        for adventure in adventures
        for persona in personas
        if persona.adventure_id == adventure.pk
        or (persona.world_id and persona.world_id == adventure.world_id)
    ]


def find_model(user: User, model_id: str) -> tuple[Adventure, Character]:
    if not (named := _MODEL_ID.fullmatch(model_id)):
        raise NoSuchModel
    try:
        adventure = access.get_playable_adventure(user, UUID(named[2]))
        return adventure, cast.get_character(adventure.pk, named[1])
    except (Http404, Missing):
        raise NoSuchModel from None


def describe_model(adventure: Adventure, persona: Persona) -> dict[str, Any]:
    return {
        "id": f"{persona.slug}@{adventure.pk}",
        "object": "model",
        "created": int(adventure.created_at.timestamp()),
        "owned_by": "hearsay",
        "name": f"{persona.name} ({adventure.name})",
    }
