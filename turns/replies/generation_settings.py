"""The model, token limits and sampling with which a reply is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from django.db.models import TextChoices

from inference.interface import LanguageModel, Request, get_window
from inference.prompts import Prompt

# Kept free in a model's window: Hearsay's counts are estimates, and a server adds tokens of its
# own around each message.
WINDOW_MARGIN_PART = 0.1
WINDOW_MARGIN_TOKENS = 32


class Length(TextChoices):
    """How much a reply should say."""

    SHORT = "short"
    MEDIUM = "medium"
    LONG = "long"


class Layout(TextChoices):
    """The order of a prompt's sections. `cached` puts what changes least first."""

    CLASSIC = "classic"
    CACHED = "cached"


@dataclass(frozen=True)
class GenerationSettings:
    """The model that writes an adventure's replies, and how it is to write them."""

    model: LanguageModel
    context_tokens: int
    response_tokens: int
    temperature: float | None
    layout: str
    raw_output: bool
    length: Length = Length.MEDIUM
    samplers: Mapping[str, float] = field(default_factory=dict)
    # What the narrator may write beyond `response_tokens`, to report changes to the game state.
    tag_tokens: int = 0
    # What a prompt and its reply may take together, if the model's window is known.
    room_tokens: int | None = None
    # For a prompt that is read ahead: the tokens that the coming action may add to it.
    headroom_tokens: int = 0

    @property
    def cached(self) -> bool:
        return self.layout == Layout.CACHED

    @property
    def sparing(self) -> bool:
        """Whether to keep what follows the story short: a CPU reads it while a player waits."""
        return self.cached and self.model.built_in and self.model.small

    def fit(self, response_tokens: int | None = None) -> "GenerationSettings":
        """Lower the context and the reply until both fit the model's window.

        A caller may ask for another length of reply. When there isn't room for both, the reply
        gets at most half.
        """
        wanted = response_tokens or self.response_tokens
        if self.room_tokens is None:
            return replace(self, response_tokens=wanted)
        room = max(self.room_tokens - self.tag_tokens, 2)
        reply = min(wanted, max(room - self.context_tokens, room // 2))
        context = min(self.context_tokens, room - reply)
        return replace(self, context_tokens=context, response_tokens=reply)

    def build_request(
        self, prompt: Prompt, *, max_tokens: int | None = None, background: bool = False
    ) -> Request:
        limit = max_tokens or self.response_tokens
        if self.room_tokens is not None:
            limit = min(limit, max(self.room_tokens - self.context_tokens, 1))
        return Request(
            prompt.system_text,
            prompt.parts,
            limit,
            self.temperature,
            background=background,
            samplers=self.samplers,
        )


def measure_room(model: LanguageModel) -> int | None:
    """Return the model's window less a margin, or None if the model doesn't tell it."""
    window = get_window(model)
    return int(window * (1 - WINDOW_MARGIN_PART)) - WINDOW_MARGIN_TOKENS if window else None
