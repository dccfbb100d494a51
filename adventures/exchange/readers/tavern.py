"""SillyTavern world info and character books: two spellings of the same entry."""

import re
from functools import partial

from adventures.exchange.readers.decorators import apply_decorators
from adventures.exchange.readers.entries import add_cards, describe_world
from adventures.exchange.readers.fields import Fields
from adventures.models import Card

DEFAULT_ORDER = 100
# By SillyTavern's number for each.
LOGICS = (Card.Logic.ANY, Card.Logic.NOT_ALL, Card.Logic.NOT_ANY, Card.Logic.ALL)
_PATTERN_SYNTAX = re.compile(r"\\[bdswBDSW]|\||\.[*+]|\(\?|\][*+?]|^\^|\w\?$")


def read_world_info(book: Fields) -> None:
    add_entries(book, recursive=True)
    describe_world(book)


def read_character_book(book: Fields) -> None:
    add_entries(book, recursive=False)
    describe_world(book)


def read_wrapped_book(document: Fields) -> None:
    read_character_book(document.get_child("data"))


def add_entries(book: Fields, *, recursive: bool) -> None:
    """Add a book's entries. `recursive` holds for those of which nothing else is said."""
    said = book.get("recursive_scanning") is not None
    convert = partial(
        _convert,
        scan_depth=book.get_number("scan_depth"),
        recursive=book.get_flag("recursive_scanning") if said else recursive or None,
    )
    add_cards(book.bundle, book.get_children("entries"), convert)


def _convert(original: Fields, *, scan_depth: int, recursive: bool | None) -> Card:
    # Inside a character card, SillyTavern moves its own options to `extensions`.
    extensions = original.get_child("extensions").original
    options = {name: value for name, value in extensions.items() if value is not None}
    entry = Fields(
        {**options, **original.copy_without("extensions", *options)},
        original.bundle,
        original.place,
    )
    is_from_tavern = entry.get("uid", "display_index", "exclude_recursion") is not None
    order = entry.get_number("insertion_order", "order", default=DEFAULT_ORDER)
    card = Card(
        title=entry.get_line("comment", "name", "title"),
        text=entry.get_text("content"),
        keys=entry.get_keys("keys", "key"),
        enabled=entry.get_flag("enabled", default=True) & (not entry.get_flag("disable")),
        always_on=entry.get_flag("constant"),
        case_sensitive=entry.get_flag("case_sensitive"),
        match_inside_words=not entry.get_flag("match_whole_words", default=True),
        scan_depth=entry.get_number("scan_depth") or scan_depth or None,
        order=order,
        priority=entry.get_number("priority", default=order),
        sticky=entry.get_number("sticky"),
        cooldown=entry.get_number("cooldown"),
        delay=entry.get_number("delay"),
        fires_others=not entry.get_flag("prevent_recursion")
        and (is_from_tavern if recursive is None else recursive),
        exclude_recursion=entry.get_flag("exclude_recursion"),
        delay_until_recursion=entry.get_number("delay_until_recursion"),
    )
    _read_conditions(card, entry)
    # SillyTavern sets this on every entry, even on plain words.
    if entry.get_flag("use_regex") and not is_from_tavern:
        card.keys = [_mark_pattern(key, card) for key in card.keys]
    entry.note_unread(position="before_char", depth=4, group_weight=100)
    return apply_decorators(card, entry.bundle)


def _read_conditions(card: Card, entry: Fields) -> None:
    secondary_keys = entry.get_keys("secondary_keys", "keysecondary")
    if entry.get_flag("selective", default=True):
        card.secondary_keys = secondary_keys
    if 0 <= (logic := entry.get_number("selective_logic")) < len(LOGICS):
        card.secondary_logic = LOGICS[logic]
    probability = entry.get_number("probability", default=card.probability)
    if entry.get_flag("use_probability", default=True):
        card.probability = probability


def _mark_pattern(key: str, card: Card) -> str:
    if key.startswith("/") or not _PATTERN_SYNTAX.search(key):
        return key
    return f"/{key}/{'' if card.case_sensitive else 'i'}"
