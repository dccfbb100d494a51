"""Read lorebooks: SillyTavern world info, character books, AI Dungeon, Agnai and Risu."""

import re
from functools import partial

from adventures.models import Card
from exchange.extension import CHARACTER_FILTER, EXTENSION, read_card_extension
from exchange.readers.fields import Fields, split_keys
from exchange.readers.lorebook_entries import add_cards, apply_decorators, describe_world
from exchange.readers.placement import read_placement
from prose.macros import name_character
from prose.regex_keys import is_pattern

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


def add_entries(book: Fields, *, recursive: bool, owner: str = "") -> None:
    """Add a book's entries. `recursive` is the default if the book doesn't set it.

    `owner` is the character whose book it is, and whom `{{char}}` stands for in it.
    """
    said = book.get("recursive_scanning") is not None
    convert = partial(
        _convert_tavern_entry,
        owner=owner,
        scan_depth=book.get_number("scan_depth"),
        recursive=book.get_flag("recursive_scanning") if said else recursive or None,
    )
    add_cards(book.bundle, book.get_children("entries"), convert)


def _lift_extensions(entry: Fields) -> Fields:
    """Inside a character card, SillyTavern moves its own options to `extensions`."""
    extensions = entry.get_child("extensions").original
    options = {name: value for name, value in extensions.items() if value is not None}
    return Fields(
        {**options, **entry.copy_without("extensions", *options)}, entry.bundle, entry.place
    )


def _convert_tavern_entry(
    original: Fields, *, owner: str, scan_depth: int, recursive: bool | None
) -> Card:
    entry = _lift_extensions(original)
    is_from_tavern = entry.get("uid", "display_index", "exclude_recursion") is not None
    # Chub writes both. SillyTavern reads one in a character's book, and the other in world info.
    order_names = ("insertion_order", "order") if owner else ("order", "insertion_order")
    order = entry.get_number(*order_names, default=DEFAULT_ORDER)
    card = Card(
        title=entry.get_line("comment", "name", "title"),
        text=entry.get_text("content"),
        keys=entry.get_keys("keys", "key"),
        enabled=entry.get_flag("enabled", default=True) & (not entry.get_flag("disable")),
        always_on=entry.get_flag("constant"),
        case_sensitive=entry.get_flag("case_sensitive"),
        match_inside_words=not entry.get_flag("match_whole_words", default=True),
        phrases_inside_words=True,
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
    read_placement(card, entry)
    # SillyTavern sets this on every entry, even on plain words.
    if entry.get_flag("use_regex") and not is_from_tavern:
        card.keys = [_mark_pattern(key, card) for key in card.keys]
    apply_decorators(card, entry.bundle)
    if (own := entry.get_child(EXTENSION)).original:
        read_card_extension(card, own)
        if card.known_to:
            entry.get(CHARACTER_FILTER)
    elif owner:
        _name_owner(card, owner)
    entry.note_unread()
    return card


def _name_owner(card: Card, owner: str) -> None:
    """In a world, `{{char}}` would stand for whichever character reads the card."""
    card.text = name_character(card.text, owner)
    for keys in (card.keys, card.secondary_keys):
        keys[:] = [key if is_pattern(key) else name_character(key, owner) for key in keys]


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


def read_risu_book(book: Fields) -> None:
    add_cards(book.bundle, book.get_children("data"), _convert_risu_entry)


def _convert_risu_entry(entry: Fields) -> Card:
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


def read_story_cards(document: Fields) -> None:
    add_cards(
        document.bundle, document.get_children("story_cards", "entries"), _convert_aidungeon_entry
    )


def _convert_aidungeon_entry(entry: Fields) -> Card:
    keys = entry.get("keys")
    card = Card(
        title=entry.get_line("title", "name"),
        text=entry.get_text("value", "entry"),
        keys=list(map(_trim_key, split_keys(keys)))
        if isinstance(keys, str)
        else entry.get_keys("keys"),
        type=entry.get_line("type"),
        notes=entry.get_text("description"),
        match_inside_words=True,
    )
    entry.note_unread()
    return card


def _trim_key(key: str) -> str:
    """Keep spaces on both sides of a key, which ask for a whole word. Strip any others."""
    return f" {key.strip()} " if key.startswith(" ") and key.endswith(" ") else key.strip()


def read_memory_book(book: Fields) -> None:
    add_cards(book.bundle, book.get_children("entries"), _convert_agnai_entry)
    describe_world(book)


def _convert_agnai_entry(entry: Fields) -> Card:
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
