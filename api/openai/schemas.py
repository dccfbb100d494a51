"""The part of OpenAI's request that matters here. Clients send much else, which is ignored."""

from itertools import takewhile
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from api.game.base import ExternalId
from api.game.cues import ACTIONS_LIMIT, ActionName
from api.game.npcs import MAX_TOKENS_LIMIT, TIMEOUT_LIMIT_MS
from api.openai.front_ends import asks_to_continue, read_own_words
from api.openai.history_diff import Message
from personas.dialogue.reply_inputs import ReplyOptions
from turns.errors import Invalid
from turns.models.log import TURN_TEXT_LIMIT

MESSAGES_LIMIT = 10_000

# A blank field in a front end's settings names nobody.
PlayerId = Annotated[ExternalId | None, BeforeValidator(lambda v: None if v == "" else v)]


def convert_to_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class PartIn(BaseModel):
    type: str
    text: str = ""


# Failing fast, since an error costs far more than the item that it is about.
Parts = Annotated[list[PartIn], Field(fail_fast=True)]


class MessageIn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[Parts | None, BeforeValidator(convert_to_parts)] = None

    @property
    def text(self) -> str:
        parts = [part.text for part in self.content or () if part.type == "text"]
        return read_own_words(parts) if self.role == "user" else "\n".join(parts).strip()


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionIn(BaseModel):
    model: str
    messages: Annotated[
        list[MessageIn], Field(min_length=1, max_length=MESSAGES_LIMIT, fail_fast=True)
    ]
    user: PlayerId = None
    # OpenAI's successor to `user`.
    safety_identifier: PlayerId = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    # Front ends send -1 or 0 for no limit.
    max_tokens: Annotated[int, Field(ge=-1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None

    situation: Annotated[str, Field(max_length=TURN_TEXT_LIMIT)] | None = None
    allowed_actions: Annotated[list[ActionName], Field(max_length=ACTIONS_LIMIT)] | None = None
    timeout_ms: Annotated[int, Field(ge=1, le=TIMEOUT_LIMIT_MS)] | None = None

    @property
    def player_id(self) -> str | None:
        return self.user or self.safety_identifier

    @property
    def cues(self) -> ReplyOptions:
        tokens = self.max_completion_tokens or self.max_tokens
        return ReplyOptions(
            self.situation or "",
            tuple(self.allowed_actions or ()),
            min(tokens, MAX_TOKENS_LIMIT) if tokens and tokens > 0 else None,
            self.timeout_ms and self.timeout_ms / 1000,
        )

    def list_spoken(self) -> list[Message]:
        """Return the two sides' messages. No other kind reaches the character."""
        spoken = [
            Message(each.role == "user", each.text)
            for each in self.messages
            if each.role == "user" or (each.role == "assistant" and each.text)
        ]
        if not spoken or not (spoken[-1].by_player or self._asks_to_continue(spoken[-1].text)):
            raise Invalid("messages", "The conversation must end with a message from the user.")
        if not spoken[-1].text:
            raise Invalid("messages", "The last message has no text. A character reads only text.")
        return [each for each in spoken if each.text]

    def _asks_to_continue(self, reply: str) -> bool:
        after = takewhile(lambda each: each.role != "assistant", reversed(self.messages))
        return asks_to_continue(reply, [each.text for each in after if each.text])
