"""Finding the characters of an adventure. A persona comes alive the first time it is needed."""

from uuid import UUID

from django.db import IntegrityError, transaction
from django.shortcuts import get_object_or_404

from memory.models import Mind
from personas.models import Character, Persona


def get_character(adventure_id: UUID, slug: str) -> Character:
    alive = Character.objects.filter(adventure=adventure_id).select_related("persona", "mind")
    if character := alive.filter(persona__slug=slug).first():
        return character
    persona = get_object_or_404(Persona, world__adventures=adventure_id, slug=slug)
    try:
        with transaction.atomic():
            mind = Mind.objects.create(adventure_id=adventure_id)
            return Character.objects.create(adventure_id=adventure_id, persona=persona, mind=mind)
    except IntegrityError:  # Another request brought it to life first.
        return alive.get(persona=persona)
