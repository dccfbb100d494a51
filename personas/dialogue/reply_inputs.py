"""The inputs of a character's reply: who speaks, why, and with which options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from inference.prompts import Item, Section
from memory.models import Mind
from memory.prompt_context import LoadedHistory, Lore
from memory.recent_history import MemoryRow
from memory.scope import Scope
from personas.actions.schemas import AllowedAction
from personas.models import Character
from prose.macros import Macros
from turns.clock import Clock
from turns.models import Conversation, Player, Turn
from turns.replies.generation_settings import GenerationSettings

DIALOGUE = "dialogue"


@dataclass(frozen=True)
class Occasion:
    """Why a character speaks: to answer an action, or unprompted if there is none."""

    conversation: Conversation
    player: Player
    audience: str
    action: Turn | None = None
    # With no action: what the line is to be, and the words that memories are recalled by.
    direction: Item | None = None
    subject: str = ""
    purpose: str = DIALOGUE
    # The character whom the line is said to, if it isn't said to the player.
    partner: Character | None = None
    # With no action: when the line is said, if a game says that it isn't now.
    at: datetime | None = None

    @property
    def is_offstage(self) -> bool:
        """Two characters talk where no player is."""
        return self.partner is not None and self.conversation.kind != Conversation.Kind.STORY


@dataclass(frozen=True)
class ReplyOptions:
    """A game's options for one reply. None of them becomes a memory."""

    situation: str = ""
    allowed_actions: tuple[str | AllowedAction, ...] = ()
    max_tokens: int | None = None
    timeout_seconds: float | None = None
    # The words of the reply so far, when the character is to go on from them.
    begun: str = ""
    # In place of what the game state says of the time.
    game_time: str = ""


@dataclass(frozen=True)
class SpeakerContext:
    character: Character
    scope: Scope
    tuning: GenerationSettings
    # The cards that this character may know, as fired by the latest lines.
    find_lore: Callable[[Sequence[MemoryRow], Macros], Lore]
    scan_depth: int
    # Everyone who will read the reply.
    players: Sequence[Player]
    # Every mind that will hear it, the speaker's too.
    witnesses: Sequence[Mind]
    place: str = ""
    company: Sequence[Character] = ()
    # Where there is no narrator to take it, because the world is a chat with this character.
    authors_note: str = ""
    # Everyone in the adventure's cast, if they are loaded already.
    cast_names: Sequence[str] = ()
    clock: str = Clock.STORY
    # What the game state says of the time, such as "day 3, time dusk".
    story_time: str = ""
    # The lines of the cards that the story keeps by itself, less those in these notebooks.
    find_kept_lore: Callable[[LoadedHistory, Sequence[Section]], list[Item]] = lambda *_: []
    # The shared fields of the game state, from which macros tell the story's time.
    story_fields: Mapping[str, object] | None = None
    # With a game's player: the quests, and what they openly carry.
    visible_state: str = ""
    # The adventure's, for macros of chance.
    seed: str = ""

    @property
    def player_names(self) -> list[str]:
        return list(map(str, self.players))
