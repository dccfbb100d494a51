"""Story cards, for AI Dungeon and SillyTavern."""

from accounts.models import User
from adventures.exchange.exporting.entries import CARD_FIELDS, write_world_entry
from adventures.exchange.exporting.files import Export, export_json
from adventures.exchange.exporting.selecting import get_world, keep_unknown, list_cards, sees_all
from adventures.models import Adventure, World

DEFAULT_TYPE = "other"
# What a world has fields of its own for, and what would make the file pass for another format.
_BOOK_FIELDS = frozenset(
    (
        *("name", "title", "description", "entries", "storycards", "prompt", "context", "lorebook"),
        *("recursivescanning", "spec", "data", "kind", "type", "lorebookversion"),
        "scenarioversion",
    )
)


def write_story_cards(home: World | Adventure, maker: User | None) -> Export:
    entries = [
        {
            "useForCharacterCreation": False,
            **keep_unknown(card.extras, CARD_FIELDS),
            # With no space, which AI Dungeon would take for a part of the key.
            "keys": ",".join(card.keys),
            "value": card.text,
            "type": card.type or DEFAULT_TYPE,
            "title": card.title,
            "description": card.notes,
        }
        for card in list_cards(home, maker)
    ]
    return export_json(home, entries, ending=".cards.json")


def write_world_info(home: World | Adventure, maker: User | None) -> Export:
    world, cards = get_world(home), list_cards(home, maker)
    book = {
        "name": home.name,
        "description": world.description if world else "",
        "entries": {str(n): write_world_entry(card, n) for n, card in enumerate(cards)},
    }
    unknown = keep_unknown(world.extras, _BOOK_FIELDS) if world and sees_all(maker, world) else {}
    return export_json(home, book | unknown, ending=".world-info.json")
