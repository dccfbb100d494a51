"""Lock, unlock and link personas."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from personas.models import Link, Persona
from turns.errors import Conflict, Invalid, Missing


@transaction.atomic
def lock_persona(world_id: int, slug: str, traits: Mapping[str, Any], *, by: User) -> Persona:
    """Create a persona or replace these traits, even on a locked one, and lock it."""
    # A slug that no database can hold finds nothing, and is then refused with the other fields.
    persona = Persona.objects.filter(
        world=world_id, slug=slug.replace("\0", " ")
    ).first() or Persona(
        world_id=world_id, slug=slug, name=slug.replace("-", " ").replace("_", " ").title()
    )
    for trait, value in traits.items():
        setattr(persona, trait, value)
    mark_lock(persona, True, by=by)
    persona._history_user = by  # type: ignore[attr-defined]
    try:
        persona.clean_fields()
    except ValidationError as error:
        field, [message, *_] = next(iter(error.message_dict.items()))
        raise Invalid(field, f"{field}: {message}") from error
    persona.save()
    return persona


def mark_lock(persona: Persona, locked: bool, *, by: User) -> None:
    """Lock or unlock a persona that is about to be saved, noting who locked it and when."""
    persona.locked = locked
    persona.locked_at, persona.locked_by = (timezone.now(), by) if locked else (None, None)


@transaction.atomic
def set_locks(personas: Iterable[Persona], locked: bool, *, by: User) -> list[Persona]:
    """Lock or unlock each persona, and return those that weren't so already."""
    changed = [persona for persona in personas if persona.locked != locked]
    for persona in changed:
        mark_lock(persona, locked, by=by)
        persona.save(update_fields=["locked", "locked_at", "locked_by"])
    return changed


def require_unlocked(persona: Persona, changes: Mapping[str, Any]) -> None:
    """Refuse changes to the locked traits of a locked persona."""
    traits = changes.keys() & set(Persona.HELD_BY_LOCK)
    if persona.locked and any(changes[trait] != getattr(persona, trait) for trait in traits):
        raise Conflict(f"{persona} is locked. Unlock the persona first.")


@transaction.atomic
def link_personas(
    world_id: int, teller: str, hearer: str, *, relationship: str, leak_chance: float, mutual: bool
) -> None:
    if teller == hearer:
        raise Invalid("to", "A persona can't be linked to itself.")
    ends = Persona.objects.filter(world=world_id, slug__in=[teller, hearer])
    found = {persona.slug: persona for persona in ends}
    if missing := {teller, hearer} - found.keys():
        raise Missing(f"This world has no persona {min(missing)}.")
    for one, other in [(teller, hearer), (hearer, teller)][: 2 if mutual else 1]:
        Link.objects.update_or_create(
            teller=found[one],
            hearer=found[other],
            defaults={"relationship": relationship, "leak_chance": leak_chance},
        )
