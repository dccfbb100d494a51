"""NovelAI lorebooks and scenarios. A scenario's placeholders become `${questions}`."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

from adventures.models import Card
from exchange.readers.fields import Fields
from exchange.readers.lorebook_entries import add_cards, describe_world

DEFAULT_PRIORITY = 400
DEFAULT_SEARCH_CHARACTERS = 1_000
# What a scenario's `context` holds, in order.
_CONTEXT_FIELDS = ("plot_essentials", "authors_note")

_PLACEHOLDER = re.compile(r"\$\{([^{}]*+)\}")
# A prompt may open with a block that defines its placeholders, one to a line.
_CONTENTS = re.compile(r"\A\s*+%\{([^{}]*+)\}\s*")
_PARTS = re.compile(
    r"\s*(?:(?P<order>\d+)#)?(?P<id>[^\[:]*)(?:\[(?P<default>[^\]]*)\])?(?P<title>[^:]*)"
)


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
        # In NovelAI the triggered entry opts in to recursion, not the one that mentions it.
        fires_others=True,
        exclude_recursion=not entry.get_flag("non_story_activatable"),
    )
    if any(group.get("phrases") for group in entry.get_children("lore_bias_groups")):
        entry.bundle.kept["loreBiasGroups"] += 1
    placement.note_unread(suffix="\n", insertion_position=-1, insertion_type="newline")
    entry.note_unread()
    return card


class Questions:
    """Rewrites `${order#id[default]title:description}`. An id may be defined in any text."""

    def __init__(self, scenario: Fields, texts: Iterable[str]) -> None:
        self._kept = scenario.bundle.kept
        self._titles: dict[str, str] = {}
        self._taken: set[str] = set()
        for listed in scenario.get_children("placeholders", label="placeholder"):
            self._define(
                listed.get_line("key"), listed.get_line("description"), listed.get("default_value")
            )
        for text in texts:
            contents = _CONTENTS.match(text)
            for written in [
                *(contents[1].split("\n") if contents else ()),
                *_PLACEHOLDER.findall(text),
            ]:
                parts = _split_placeholder(written)
                self._define(parts["id"], parts["title"], parts["default"])
                if parts["order"]:
                    self._kept["placeholder order"] += 1

    def rewrite(self, text: str) -> str:
        return _PLACEHOLDER.sub(self._ask, _CONTENTS.sub("", text))

    def _define(self, name: str, title: str, default: object) -> None:
        title = re.sub("[{}]", "", title)
        if title and name.casefold() not in self._titles:
            # Equal questions would share one answer.
            is_taken = title in self._taken
            self._titles[name.casefold()] = f"{title} ({name})" if is_taken else title
            self._taken.add(title)
        if default:
            self._kept["placeholder defaults"] += 1

    def _ask(self, placeholder: re.Match[str]) -> str:
        name = _split_placeholder(placeholder[1])["id"]
        return f"${{{self._titles.get(name.casefold(), name)}}}"


def _split_placeholder(written: str) -> dict[str, str]:
    parts = _PARTS.match(written)
    assert parts, "Every part is optional."
    return {name: " ".join(part.split()) for name, part in parts.groupdict("").items()}
