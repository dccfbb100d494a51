"""NovelAI lorebooks and scenarios."""

from collections.abc import Mapping
from functools import partial

from adventures.exchange.readers.entries import add_cards, describe_world
from adventures.exchange.readers.fields import Fields
from adventures.exchange.readers.placeholders import Questions
from adventures.models import Card

DEFAULT_PRIORITY = 400
DEFAULT_SEARCH_CHARACTERS = 1_000
# What a scenario's `context` holds, in order.
_CONTEXT_FIELDS = ("plot_essentials", "authors_note")


def read_lorebook(book: Fields) -> None:
    _add_entries(book)
    describe_world(book)


def read_scenario(scenario: Fields) -> None:
    bundle = scenario.bundle
    _add_entries(scenario.get_child("lorebook"))
    context = (item.get_text("text") for item in scenario.get_children("context", label="context"))
    texts = {"opening": scenario.get_text("prompt")}
    texts |= zip(_CONTEXT_FIELDS, context, strict=False)
    questions = Questions(scenario, [*texts.values(), *(card.text for card in bundle.cards)])
    for card in bundle.cards:
        card.text = questions.rewrite(card.text)
    bundle.world |= {name: questions.rewrite(text) for name, text in texts.items()} | {
        "name": scenario.get_line("title"),
        "description": scenario.get_text("description"),
        "extras": scenario.copy_without("prompt", "lorebook"),
    }
    scenario.note_unread()


def _add_entries(book: Fields) -> None:
    categories = book.get_children("categories", label="category")
    convert = partial(_convert, {category.get_line("id"): category for category in categories})
    add_cards(book.bundle, book.get_children("entries"), convert)


def _convert(categories: Mapping[str, Fields], entry: Fields) -> Card:
    category = categories.get(entry.get_line("category")) or Fields({}, entry.bundle)
    placement = entry.get_child("context_config")
    priority = placement.get_number("budget_priority", default=DEFAULT_PRIORITY)
    card = Card(
        title=entry.get_line("display_name"),
        text=entry.get_text("text"),
        type=category.get_line("name"),
        keys=entry.get_keys("keys"),
        enabled=entry.get_flag("enabled", default=True)
        & category.get_flag("enabled", default=True),
        always_on=entry.get_flag("force_activation"),
        scan_characters=entry.get_number("search_range") or DEFAULT_SEARCH_CHARACTERS,
        priority=priority,
        # NovelAI places the highest priority first.
        order=-priority,
        # There it is the entry that is found, not the one that mentions it, that opts in.
        fires_others=True,
        exclude_recursion=not entry.get_flag("non_story_activatable"),
    )
    if any(group.get("phrases") for group in entry.get_children("lore_bias_groups")):
        entry.bundle.kept["loreBiasGroups"] += 1
    placement.note_unread(suffix="\n", insertion_position=-1, insertion_type="newline")
    entry.note_unread()
    return card
