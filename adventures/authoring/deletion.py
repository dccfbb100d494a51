"""Delete a world or a persona without breaking the adventures that use it."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import User
from adventures import access, audit
from adventures.authoring.duplication import clone, copy_portraits_and_links
from adventures.models import Adventure, World
from adventures.saves.purge import purge_deleted_worlds
from personas.models import Character, Link, Persona

NAMED_ADVENTURES = 50


@dataclass(frozen=True)
class AffectedAdventures:
    """The adventures that a deletion affects: some by name, and the rest only as a count."""

    named: list[Adventure]
    others: int


def find_affected_adventures(subjects: QuerySet[Any], *, asker: User) -> AffectedAdventures:
    if subjects.model is World:
        touches = Q(world__in=subjects)
    else:
        touches = Q(pk__in=Character.objects.filter(persona__in=subjects).values("adventure"))
    known = access.get_moderated_adventures(asker).filter(touches).select_related("owner")
    named = list(known.order_by("-played_at")[:NAMED_ADVENTURES])
    return AffectedAdventures(
        named, Adventure.objects.filter(touches, hidden=False).count() - len(named)
    )


@transaction.atomic
def delete_world(world: World, *, by: User) -> None:
    """Hide a world from everyone. Its adventures go on with its last version."""
    audit.record(by, "delete world", world=world, subject=world.name)
    World.objects.filter(pk=world.pk).update(
        deleted=True, slug=f"deleted-{uuid4().hex}", visibility=World.Visibility.DRAFT
    )
    purge_deleted_worlds()


@transaction.atomic
def delete_persona(persona: Persona, *, by: User) -> None:
    """Delete a persona. Each adventure in which it lives keeps a copy, with its mind and links."""
    for character in persona.characters.all():
        own = clone(persona, world=None, adventure_id=character.adventure_id)
        Persona.objects.bulk_create([own])
        present = Persona.objects.filter(Q(world=persona.world) | Q(adventure=own.adventure_id))
        links = Link.objects.filter(
            Q(teller=persona, hearer__in=present) | Q(hearer=persona, teller__in=present)
        )
        copy_portraits_and_links({persona.pk: own}, links)
        Character.objects.filter(pk=character.pk).update(persona=own)
    audit.record(by, "delete persona", world=persona.world, subject=persona.name)
    persona.history.all().delete()
    persona.delete()
