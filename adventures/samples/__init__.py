"""The world that comes with Hearsay."""

import tomllib
from pathlib import Path

from django.db import transaction

from adventures.models import Card, World


@transaction.atomic
def install_sample_world() -> None:
    """Give an empty library something to play."""
    if World.objects.exists():
        return
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        cards = fields.pop("cards")
        world = World.objects.create(**fields, published=True)
        Card.objects.bulk_create(Card(world=world, **card) for card in cards)
