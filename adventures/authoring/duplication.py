"""Duplicate a world or its personas, and choose names and slugs for new rows."""

from collections.abc import Callable, Iterable
from copy import copy
from itertools import count
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.utils.text import slugify

from accounts.models import User
from adventures.authoring.scripts import save_script
from adventures.models import Backdrop, Card, Script, Trigger, World
from personas.models import Grapevine, Link, Persona, Portrait, Sprite
from turns.database import long_work
from turns.models.players import NAME_LENGTH

COPY_SUFFIX = " (copy)"
# Leaves room for a number.
STEM_LENGTH = 80

M = TypeVar("M", bound=Model)


def name_copy(name: str) -> str:
    return name[: NAME_LENGTH - len(COPY_SUFFIX)] + COPY_SUFFIX


def choose_slug(name: str, is_taken: Callable[[str], bool]) -> str:
    stem = slugify(name, allow_unicode=True)[:STEM_LENGTH] or "unnamed"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if not is_taken(slug))


def choose_world_slug(name: str) -> str:
    return choose_slug(name, lambda slug: World.with_hidden.filter(slug=slug).exists())


def clone(row: M, **changes: Any) -> M:
    """Return an unsaved copy of a row, with these attributes changed."""
    twin = copy(row)
    twin.pk, twin._state.adding = None, True
    for name, value in changes.items():
        setattr(twin, name, value)
    return twin


@long_work()
@transaction.atomic
def duplicate_world(world: World, *, owner: User) -> World:
    """Return a draft with copies of all that was written for the world, and none of its play."""
    name = name_copy(world.name)
    twin = clone(
        World.objects.get(pk=world.pk),
        name=name,
        slug=choose_world_slug(name),
        owner=owner,
        visibility=World.Visibility.DRAFT,
    )
    twin.save()
    Card.objects.bulk_create(
        clone(card, world=twin, batch=None) for card in world.cards.order_by("pk")
    )
    Trigger.objects.bulk_create(clone(each, world=twin) for each in world.triggers.order_by("pk"))
    Backdrop.objects.bulk_create(clone(each, world=twin) for each in world.backdrops.all())
    if script := Script.objects.filter(world=world).first():
        save_script(twin, script.texts, enabled=script.enabled, by=owner, reason="Copied")
    Grapevine.objects.bulk_create(
        clone(rules, world=twin) for rules in Grapevine.objects.filter(world=world)
    )
    twins = {each.pk: clone(each, world=twin) for each in world.personas.order_by("pk")}
    Persona.objects.bulk_create(twins.values())
    copy_portraits_and_links(twins, Link.objects.filter(teller__world=world, hearer__world=world))
    if world.chat_with_id:
        twin.chat_with = twins.get(world.chat_with_id)
        twin.save_without_historical_record()  # type: ignore[attr-defined]
    return twin


def copy_portraits_and_links(twins: dict[int, Persona], links: Iterable[Link]) -> None:
    """Give copies of personas, listed by the original's id, their pictures and these links."""
    ids = {original: twin.pk for original, twin in twins.items()}
    Portrait.objects.bulk_create(
        clone(portrait, persona_id=ids[portrait.persona_id])
        for portrait in Portrait.objects.filter(persona__in=ids)
    )
    Sprite.objects.bulk_create(
        clone(sprite, persona_id=ids[sprite.persona_id])
        for sprite in Sprite.objects.filter(persona__in=ids)
    )
    Link.objects.bulk_create(
        clone(
            link,
            teller_id=ids.get(link.teller_id, link.teller_id),
            hearer_id=ids.get(link.hearer_id, link.hearer_id),
        )
        for link in links
    )
