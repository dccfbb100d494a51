"""What calls take, as typed dictionaries, and what they give, as frozen dataclasses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, Required, Self, TypedDict

Quest = Literal["active", "done", "failed"]


class Persona(TypedDict, total=False):
    archetype: Required[str]
    name: str
    tone: str
    description: str
    attachment_style: str
    stubbornness: float
    discretion: float
    greeting: str
    example_lines: str | Sequence[str]
    goals: str | Sequence[str]
    private_knowledge: str | Sequence[str]
    gossip: str | Sequence[str]
    never_say: str | Sequence[str]
    fallback_line: str
    place: str
    pinned: bool


class AllowedAction(TypedDict, total=False):
    """Something that a character may do. `parameters` is a JSON Schema for its arguments."""

    name: Required[str]
    description: str
    parameters: Mapping[str, Any]


class Cues(TypedDict, total=False):
    """What the game tells a character for one line, and its own time."""

    situation: str
    allowed_actions: Sequence[str | AllowedAction]
    game_time: str
    at: datetime | str


class ChatDefaults(TypedDict, total=False):
    """Set these for a client, or for one line. `timeout` is in seconds."""

    timeout: float
    strict: bool
    holding_line: str


class ChatOptions(Cues, ChatDefaults, total=False):
    group: str
    max_tokens: int
    request_id: str


class TickOptions(Cues, total=False):
    player_id: str
    elapsed_seconds: float


class RecallOptions(TypedDict, total=False):
    group: str
    limit: int
    budget_tokens: int
    at: datetime | str


class Observation(TypedDict, total=False):
    """Something that was seen or heard. Your own `ref` makes a repeat harmless."""

    speaker: Required[str]
    text: Required[str]
    ref: str
    at: datetime | str


class Audience(TypedDict, total=False):
    """With neither, it is public."""

    player_id: str
    group: str


class Witnesses(Audience, total=False):
    """Give either `npcs` or a `place`."""

    npcs: Sequence[str]
    place: str


class NpcChanges(TypedDict, total=False):
    player_id: str
    place: str
    mood: str
    trust: float


class StateChanges(TypedDict, total=False):
    """What is left out stays, and None removes."""

    name: str | None
    location: str | None
    stats: Mapping[str, int | None]
    skills: Mapping[str, int | None]
    inventory: Mapping[str, int | None]
    quests: Mapping[str, Quest | None]
    fields: Mapping[str, str | int | bool | None]


@dataclass(frozen=True)
class Value:
    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """Build one from the server's JSON, leaving out any field that a later server adds."""
        known = {each.name: given[each.name] for each in fields(cls) if each.name in given}
        if "actions" in known:
            known["actions"] = [Action.read(each) for each in known["actions"]]
        for name in known.keys() & {"at", "saved_at"}:
            known[name] = datetime.fromisoformat(known[name])
        return cls(**known)


@dataclass(frozen=True)
class Action(Value):
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Reply(Value):
    """A `degraded` one is a holding line, which nobody remembers. `warnings` says why."""

    text: str
    emote: str = "neutral"
    action: str = "none"
    actions: list[Action] = field(default_factory=list)
    target: str | None = None
    degraded: bool = False
    warnings: list[str] = field(default_factory=list)
    turn_id: int | None = None
    conversation: int | None = None
    notes: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Draft:
    """A reply while it is written. Show `text` in place of the last draft's."""

    text: str
    # What the built-in model is busy with, before it writes.
    waiting: str | None = None
    # Only the last draft has it.
    reply: Reply | None = None


@dataclass(frozen=True)
class Memory(Value):
    id: int
    text: str
    speaker: str
    ref: str | None
    origin: str
    at: datetime
    score: float
    past: bool


@dataclass(frozen=True)
class Tick(Value):
    """`text` is None if the character says nothing."""

    activity: Literal["conversation", "reading", "visiting", "idle"]
    text: str | None = None
    emote: str | None = None
    action: str | None = None
    actions: list[Action] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    turn_id: int | None = None


@dataclass(frozen=True)
class NpcStatus(Value):
    name: str
    place: str
    mood: str
    trust: float


@dataclass(frozen=True)
class State(Value):
    name: str
    location: str
    stats: dict[str, int]
    skills: dict[str, int]
    inventory: dict[str, int]
    quests: dict[str, Quest]
    fields: dict[str, str | int | bool]


@dataclass(frozen=True)
class Save(Value):
    name: str
    saved_at: datetime


@dataclass(frozen=True)
class Event(Value):
    """What its `type` doesn't have is empty. `data` is all that the server sent."""

    id: str
    type: Literal["spoke", "rumor", "trigger", "trigger_undone", "loaded"]
    cursor: str
    at: datetime
    private: bool
    player_id: str | None
    data: dict[str, Any] = field(repr=False)
    npc: str = ""
    text: str = ""
    emote: str = ""
    actions: list[Action] = field(default_factory=list)
    heard_from: str = ""
    chain: list[str] = field(default_factory=list)
    slug: str = ""
