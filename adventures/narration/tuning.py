"""An adventure's settings, with the gaps filled to suit the model."""

from adventures.models import Adventure
from inference.choice import get_story_model
from personas.models import Persona
from personas.voicing import measure_persona
from turns.replies.tuning import Tuning

CONTEXT_TOKENS = 4_000
RESPONSE_TOKENS = 300
# A small model is slow to read on a laptop, and wanders when it writes for long.
SMALL_CONTEXT_TOKENS = 1_600
SMALL_RESPONSE_TOKENS = 90
WIDENED_CONTEXT_LIMIT_TOKENS = 16_000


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


def choose_context(persona: Persona) -> int | None:
    """Return a context length of which a long persona takes half, or None if the usual will do.

    A small model gets the persona condensed instead.
    """
    wanted = 2 * measure_persona(persona)
    if wanted <= CONTEXT_TOKENS or get_story_model().small:
        return None
    return min(wanted, WIDENED_CONTEXT_LIMIT_TOKENS)
