"""What the writers share: the exported file, and the cards and fields that it may hold."""

import json
from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.text import slugify

from accounts.models import User
from adventures.access import may_read_secrets
from adventures.cards.cache import get_cards
from adventures.models import Adventure, Card, World
from exchange.readers.fields import normalize_name
from personas.cast import get_personas
from personas.models import Persona

STEM_LENGTH = 60


def get_world(home: World | Adventure) -> World | None:
    return home if isinstance(home, World) else home.world


def get_cast(home: World | Adventure) -> QuerySet[Persona]:
    return home.personas.all() if isinstance(home, World) else get_personas(home.pk)


def sees_all(maker: User | None, world: World | None) -> bool:
    return maker is None or may_read_secrets(maker, world)


def list_cards(home: World | Adventure, maker: User | None) -> list[Card]:
    """Return a world's cards, or those that apply to an adventure, as the maker may read them."""
    world = get_world(home)
    adventure_id = home.pk if isinstance(home, Adventure) else None
    cards = list(get_cards(world.pk if world else None, adventure_id).order_by("pk"))
    if sees_all(maker, world):
        return cards
    cards = [card for card in cards if card.adventure_id or (card.enabled and not card.is_secret)]
    for card in cards:
        if card.world_id:
            card.notes, card.extras = "", {}
    return cards


def keep_unknown(extras: Any, known: Set[str]) -> dict[str, Any]:
    """Return the imported fields that Hearsay has none of its own for, and so can't have changed.

    `known` holds names as `normalize_name` spells them.
    """
    fields = extras if isinstance(extras, Mapping) else {}
    return {name: value for name, value in fields.items() if normalize_name(name) not in known}


class Export(NamedTuple):
    file_name: str
    media_type: str
    content: bytes


def name_file(title: object, ending: str) -> str:
    """Return a name that is safe in any folder, whatever the title holds."""
    return (slugify(str(title), allow_unicode=True)[:STEM_LENGTH] or "export") + ending


def export_json(title: object, document: Any, *, ending: str = ".json") -> Export:
    content = json.dumps(document, ensure_ascii=False, indent=2).encode()
    return Export(name_file(title, ending), "application/json", content)
