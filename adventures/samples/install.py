"""Install the sample world."""

import tomllib
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from adventures.models import Card, Trigger, World
from personas.authoring import link_personas
from personas.portraits import encode_portrait, set_portrait


@transaction.atomic
def install_sample_world() -> None:
    """Create the sample world, if there is no world yet."""
    if World.objects.exists():
        return
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        cards, personas, links = (fields.pop(part) for part in ("cards", "personas", "links"))
        triggers = fields.pop("triggers")
        world = World.objects.create(**fields, visibility=World.Visibility.PUBLISHED)
        Card.objects.bulk_create(Card(world=world, **card) for card in cards)
        Trigger.objects.bulk_create(Trigger(world=world, **trigger) for trigger in triggers)
        for slug, traits in personas.items():
            _install_persona(world, slug, traits, path.with_suffix("") / f"{slug}.webp")
        for link in links:
            link_personas(world.pk, **link, mutual=False)


def _install_persona(world: World, slug: str, traits: dict[str, Any], portrait: Path) -> None:
    persona = world.personas.create(slug=slug, locked=True, locked_at=world.created_at, **traits)
    with portrait.open("rb") as picture:
        set_portrait(persona, encode_portrait(File(picture)))
