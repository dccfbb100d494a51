"""What all lorebooks have in common."""

from collections.abc import Callable, Iterable

from adventures.exchange.bundles import Bundle
from adventures.exchange.readers.fields import Fields
from adventures.models import Card

PLACES_NAMED = 5


def add_cards(bundle: Bundle, entries: Iterable[Fields], convert: Callable[[Fields], Card]) -> None:
    """Add a card for each entry that has text. It keeps the entry's own fields, for export."""
    empty = []
    for entry in entries:
        card = convert(entry)
        if card.text.strip():
            card.extras = dict(entry.original)
            bundle.cards.append(card)
        else:
            empty.append(entry.place)
    if empty:
        more = f" and {len(empty) - PLACES_NAMED:,} more" if len(empty) > PLACES_NAMED else ""
        places = ", ".join(empty[:PLACES_NAMED])
        bundle.warnings.append(f"Left out for having no text: {places}{more}.")


def describe_world(book: Fields, *, entries: str = "entries") -> None:
    """Name the new world after a book, once the book's settings have been read."""
    book.bundle.world |= {
        "name": book.get_line("name"),
        "description": book.get_text("description"),
        "extras": book.copy_without(entries),
    }
    book.note_unread()
