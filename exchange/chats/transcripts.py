"""A chat or a story as read from a file, before it is stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from prose.sentences import split_pages
from turns.models import Turn
from turns.models.log import NARRATOR, TURN_TEXT_LIMIT

MESSAGES_LIMIT = 500_000


@dataclass(slots=True)
class Message:
    mode: str
    speaker: str
    # Every alternative, in the order in which they were written.
    texts: list[str]
    chosen: int = 0
    at: datetime | None = None
    # Its author hid it from the model.
    hidden: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    # Only Hearsay's own export of a story holds the rest. With no witnesses, everyone was there.
    addressee: str = ""
    witnesses: Sequence[str] | None = None
    forgotten_by: Sequence[str] = ()
    # A whisper, or the answer to one.
    secret: bool = False

    @property
    def text(self) -> str:
        return self.texts[self.chosen]

    @property
    def is_action(self) -> bool:
        return self.mode in Turn.ACTION_MODES


@dataclass
class Transcript:
    messages: list[Message] = field(default_factory=list)
    player_name: str = ""
    # Whom the file names as the other side, even if they never speak.
    partner_name: str = ""
    authors_note: str = ""
    scenario: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    header: dict[str, Any] = field(default_factory=dict)

    def list_speakers(self) -> list[str]:
        """Return the characters, the most talkative first and the silent last."""
        replies = [each for each in self.messages if not each.is_action]
        heard = Counter(each.speaker for each in replies if not each.hidden)
        names = [name for name, _ in heard.most_common()] or [self.partner_name]
        names += (name for each in self.messages for name in each.witnesses or ())
        return [name for name in dict.fromkeys(names) if name not in ("", NARRATOR)]

    @property
    def is_story(self) -> bool:
        """Whether it is known to be a story, even if it has only one character."""
        return any(each.witnesses is not None for each in self.messages)

    @property
    def is_private_chat(self) -> bool:
        return len(self.list_speakers()) == 1 and not self.is_story


def split_message(message: Message) -> list[Message]:
    """Return a message as turns short enough to edit. Its alternatives stay with the first."""
    if len(message.text) <= TURN_TEXT_LIMIT:
        return [message]
    first, *rest = split_pages(message.text, TURN_TEXT_LIMIT)
    texts = [first if n == message.chosen else text for n, text in enumerate(message.texts)]
    sequels = (replace(message, texts=[text], chosen=0, fields={}) for text in rest)
    return [replace(message, texts=texts), *sequels]
