"""An import's data types. A bundle is what was read from a file: unsaved rows and warnings."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from accounts.models import User
from adventures.models import Adventure, Card, World
from personas.models import Persona

Repeat = Literal["update", "copy"]


@dataclass(frozen=True)
class ImportOptions:
    """What the user asked of an import."""

    # None at the command line, before anyone has an account.
    owner: User | None
    # With none, the file makes a new world.
    world: World | None = None
    # What to do with things that were imported before.
    repeat: Repeat | None = None
    dry_run: bool = False
    # The user agreed to the estimated tokens.
    use_model: bool = False


class Staged(NamedTuple):
    """What a step has written but not yet published."""

    # Still hidden. It is published with the rest of the import.
    adventure: Adventure | None = None
    # Called inside the one short transaction that publishes the import.
    publish: Callable[[], object] | None = None


# Writes what only its format has, in short transactions. By then a new world is stored, hidden,
# with its personas and cards. A world that was there before gains them only on publishing.
Step = Callable[[World, ImportOptions], Staged]


class CastMember(NamedTuple):
    """One of the cast. A persona with no slug gets one from its name."""

    persona: Persona
    # As `personas.portraits.encode_portrait` makes it.
    portrait: bytes | None = None


@dataclass
class Bundle:
    format: str
    # Fields of the world that the file makes, if it makes one. The name defaults to the file's.
    world: dict[str, Any] = field(default_factory=dict)
    cast: list[CastMember] = field(default_factory=list)
    # The first of the cast's pictures by emote, and the world's by place, both ready to store.
    sprites: dict[str, bytes] = field(default_factory=dict)
    backdrops: dict[str, bytes] = field(default_factory=dict)
    # The persona fields that the file holds beyond those of a character card.
    more_traits: tuple[str, ...] = ()
    # A new world opens as a private chat with the first of the cast.
    opens_as_chat: bool = False
    # A transcript of people talking, not of a narrated story.
    is_chat: bool = False
    cards: list[Card] = field(default_factory=list)
    # By the name of each of a script's texts. One that isn't named stays as the world has it.
    script: dict[str, str] = field(default_factory=dict)
    # Unrelated files are called the same, so only its content can show that it came before.
    has_common_name: bool = False
    # It can't be added to a world that is there already.
    needs_own_world: bool = False
    # A chat or a story. In a world that is there already, its cast only names who speaks.
    is_transcript: bool = False
    turns: int = 0
    # What a model would spend on the summaries and memories of those turns.
    estimated_tokens: int = 0
    step: Step | None = None
    warnings: list[str] = field(default_factory=list)
    # Settings that Hearsay keeps but doesn't act on, and how often each was met.
    kept: Counter[str] = field(default_factory=Counter)
    # The file's name, for a character that has none.
    file_title: str = ""
