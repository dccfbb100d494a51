"""A prompt as named sections, so that it can be budgeted, sent and explained."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from inference.interface import Part
from inference.tokens import count_tokens
from prose.macros import Macros

# What the line breaks after an item or a heading may cost.
BREAK_TOKENS = 2
CACHED_LINES = 2_048


# Most lines of a prompt were in the one before.
@lru_cache(maxsize=CACHED_LINES)
def count_line_tokens(text: str) -> int:
    return count_tokens(text) + BREAK_TOKENS


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    label: str = ""
    # Why it is in the prompt, or why it was dropped.
    why: str = ""
    memory_id: int | None = None
    role: Literal["user", "assistant"] = "user"
    # Only the world's creator or a moderator may read it in the inspector.
    secret: bool = False
    # If not, a stored prompt keeps only its size.
    is_recorded: bool = True

    @property
    def tokens(self) -> int:
        return count_line_tokens(self.text)


@dataclass
class Section:
    name: str
    title: str
    items: list[Item] = field(default_factory=list)
    heading: str = ""
    dropped: list[Item] = field(default_factory=list)
    # The prompt up to the end of this section is worth caching.
    cache: bool = False

    @classmethod
    def of_text(cls, name: str, title: str, text: str, *, heading: str = "") -> "Section":
        return cls(name, title, [Item(text.strip())] if text.strip() else [], heading)

    @property
    def heading_tokens(self) -> int:
        return count_tokens(self.heading) + BREAK_TOKENS if self.heading else 0

    @property
    def tokens(self) -> int:
        return self.heading_tokens + sum_tokens(self.items) if self.items else 0

    @property
    def text(self) -> str:
        lines = [self.heading, *(item.text for item in self.items)] if self.items else []
        return "\n".join(filter(None, lines))

    @property
    def parts(self) -> list[Part]:
        if not self.items:
            return []
        if not self.cache and all(item.role == "user" for item in self.items):
            return [Part(self.text)]
        # A cache is looked up only where a part ends, so each item is a part: then the end of the
        # last prompt is still such a place once the section has grown.
        parts = [Part(item.text, item.role) for item in self.items]
        parts[-1] = replace(parts[-1], cache=self.cache)
        return [Part(self.heading), *parts] if self.heading else parts


@dataclass(frozen=True)
class Prompt:
    system: list[Section]
    body: list[Section]
    layout: str
    budget_tokens: int
    # As its texts left them, with the variables that they set. The reply's turn takes those over.
    macros: Macros = field(default_factory=Macros, compare=False)

    @property
    def sections(self) -> list[Section]:
        return [*self.system, *self.body]

    @property
    def system_text(self) -> str:
        return "\n\n".join(section.text for section in self.system if section.items)

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for section in self.body for part in section.parts)

    def get_items(self, name: str) -> list[Item]:
        return [item for section in self.sections if section.name == name for item in section.items]

    def describe(self) -> dict[str, Any]:
        """Return the prompt as the inspector shows it."""
        return {
            "layout": self.layout,
            "budget_tokens": self.budget_tokens,
            "total_tokens": sum(section.tokens for section in self.sections),
            "sections": [
                {
                    "name": section.name,
                    "title": section.title,
                    "tokens": section.tokens,
                    "items": [_describe(item) | {"text": _record(item)} for item in section.items],
                }
                for section in self.sections
                if section.items
            ],
            "dropped": [
                _describe(item) | {"section": section.title}
                for section in self.sections
                for item in section.dropped
            ],
        }


def sum_tokens(items: Iterable[Item]) -> int:
    return sum([count_line_tokens(item.text) for item in items])


def describe_hidden(tokens: int) -> str:
    """Return what stands for a creator's secret, to anyone else."""
    return f"hidden, {tokens} tokens"


def _record(item: Item) -> str:
    return item.text if item.is_recorded else f"not kept, {item.tokens} tokens"


def _describe(item: Item) -> dict[str, Any]:
    return {
        "label": item.label,
        "why": item.why,
        "tokens": item.tokens,
        "memory": item.memory_id,
        "secret": item.secret,
    }
