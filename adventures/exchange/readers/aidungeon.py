"""AI Dungeon story cards."""

from adventures.exchange.readers.entries import add_cards
from adventures.exchange.readers.fields import Fields, split_keys
from adventures.models import Card


def read_story_cards(document: Fields) -> None:
    add_cards(document.bundle, document.get_children("story_cards", "entries"), _convert)


def _convert(entry: Fields) -> Card:
    keys = entry.get("keys")
    card = Card(
        title=entry.get_line("title", "name"),
        text=entry.get_text("value", "entry"),
        keys=list(map(_trim, split_keys(keys)))
        if isinstance(keys, str)
        else entry.get_keys("keys"),
        type=entry.get_line("type"),
        notes=entry.get_text("description"),
        match_inside_words=True,
    )
    entry.note_unread()
    return card


def _trim(key: str) -> str:
    """Spaces on both sides are there to make a whole word. One after a comma is only habit."""
    return f" {key.strip()} " if key.startswith(" ") and key.endswith(" ") else key.strip()
