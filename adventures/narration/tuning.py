"""An adventure's settings, with the gaps filled to suit the model."""

from adventures.models import Adventure
from inference.choice import get_story_model
from turns.replies.tuning import Tuning

CONTEXT_TOKENS = 4_000
RESPONSE_TOKENS = 300
# A small model is slow to read on a laptop, and wanders when it writes for long.
SMALL_CONTEXT_TOKENS = 1_600
SMALL_RESPONSE_TOKENS = 90


def tune(adventure: Adventure) -> Tuning:
    model = get_story_model()
    layout = Adventure.Layout.CACHED if model.built_in else Adventure.Layout.CLASSIC
    return Tuning(
        model,
        adventure.context_tokens or (SMALL_CONTEXT_TOKENS if model.small else CONTEXT_TOKENS),
        adventure.response_tokens or (SMALL_RESPONSE_TOKENS if model.small else RESPONSE_TOKENS),
        adventure.temperature,
        adventure.layout or layout,
        adventure.raw_output,
    )
