"""Deleting a world or a persona without harm to any story that was played with it."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import User
from adventures import access
from adventures.models import Adventure, World
from adventures.moderation import audit
from adventures.saves.purging import purge_deleted_worlds
from adventures.studio.copies import clone, copy_belongings
from personas.models import Character, Link, Persona

NAMED_ADVENTURES = 50


@dataclass(frozen=True)
class Reach:
    """The adventures that a deletion touches. Those that the asker may not open are counted."""

    named: list[Adventure]
    others: int


def find_reach(subjects: QuerySet[Any], *, asker: User) -> Reach:
    if subjects.model is World:
        touches = Q(world__in=subjects)
    else:
        touches = Q(pk__in=Character.objects.filter(persona__in=subjects).values("adventure"))
    known = access.get_moderated_adventures(asker).filter(touches).select_related("owner")
    named = list(known.order_by("-played_at")[:NAMED_ADVENTURES])
    return Reach(named, Adventure.objects.filter(touches, hidden=False).count() - len(named))


@transaction.atomic
def delete_world(world: World, *, by: User) -> None:
    """Take a world out of everyone's reach. Its adventures go on with it as it last stood."""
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
        copy_belongings({persona.pk: own}, links)
        Character.objects.filter(pk=character.pk).update(persona=own)
    audit.record(by, "delete persona", world=persona.world, subject=persona.name)
    persona.history.all().delete()
    persona.delete()
