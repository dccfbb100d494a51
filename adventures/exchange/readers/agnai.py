"""Agnai memory books."""

from adventures.exchange.readers.entries import add_cards, describe_world
from adventures.exchange.readers.fields import Fields
from adventures.models import Card


def read_memory_book(book: Fields) -> None:
    add_cards(book.bundle, book.get_children("entries"), _convert)
    describe_world(book)


def _convert(entry: Fields) -> Card:
    keys = entry.get_keys("keywords")
    card = Card(
        title=entry.get_line("name", "comment"),
        text=entry.get_text("entry"),
        keys=keys,
        wildcards=any("*" in key or "?" in key for key in keys),
        enabled=entry.get_flag("enabled", default=True),
        priority=entry.get_number("priority"),
        order=entry.get_number("weight"),
    )
    # Agnai itself only carries the options of other programs along.
    entry.note_unread(position="before_char", probability=100)
    return card
