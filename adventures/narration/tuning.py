"""An adventure's settings, with the gaps filled to suit the model."""

from dataclasses import dataclass

from adventures.models import Adventure
from inference.interface import LanguageModel

CONTEXT_TOKENS = 4_000
RESPONSE_TOKENS = 300
# A small model is slow to read on a laptop, and wanders when it writes for long.
SMALL_CONTEXT_TOKENS = 1_600
SMALL_RESPONSE_TOKENS = 90


@dataclass(frozen=True)
class Tuning:
    context_tokens: int
    response_tokens: int
    layout: str
    # Whether the model is too small to follow a format.
    small: bool


def tune(adventure: Adventure, model: LanguageModel) -> Tuning:
    return Tuning(
        adventure.context_tokens or (SMALL_CONTEXT_TOKENS if model.small else CONTEXT_TOKENS),
        adventure.response_tokens or (SMALL_RESPONSE_TOKENS if model.small else RESPONSE_TOKENS),
        adventure.layout
        or (Adventure.Layout.CACHED if model.built_in else Adventure.Layout.CLASSIC),
        model.small,
    )
