"""Risu lorebooks."""

from adventures.exchange.readers.decorators import apply_decorators
from adventures.exchange.readers.entries import add_cards
from adventures.exchange.readers.fields import Fields
from adventures.exchange.readers.tavern import DEFAULT_ORDER
from adventures.models import Card


def read_risu_book(book: Fields) -> None:
    add_cards(book.bundle, book.get_children("data"), _convert)


def _convert(entry: Fields) -> Card:
    order = entry.get_number("insertorder", default=DEFAULT_ORDER)
    secondary_keys = entry.get_keys("secondkey")
    card = Card(
        title=entry.get_line("comment"),
        text=entry.get_text("content"),
        keys=entry.get_keys("key"),
        secondary_keys=secondary_keys if entry.get_flag("selective") else [],
        always_on=entry.get_flag("always_active"),
        probability=entry.get_number("activation_percent", default=100),
        order=order,
        priority=order,
        # Both are so in Risu unless a player turns them off.
        match_inside_words=True,
        fires_others=True,
    )
    # A key between slashes is a regular expression, with or without this.
    entry.get("use_regex")
    entry.note_unread(mode="normal")
    return apply_decorators(card, entry.bundle)
