"""An adventure's prompt and reply lengths, with defaults that suit the model."""

from adventures.models import Adventure
from adventures.state.reply_tags import TAG_TOKENS
from inference.choice import get_story_model
from inference.interface import LanguageModel, get_window
from personas.models import Persona
from personas.prompt_text import measure_persona
from turns.replies.generation_settings import GenerationSettings, Layout, Length, measure_room

# For a model that doesn't tell its window.
CONTEXT_TOKENS = 4_000
# For one that does. A larger window isn't filled, because a paid model charges for every token.
LARGE_CONTEXT_TOKENS = 8_000
# Reading the prompt is most of the wait on a laptop.
BUILT_IN_CONTEXT_TOKENS = 3_000
SMALL_CONTEXT_TOKENS = 2_100
WIDENED_CONTEXT_LIMIT_TOKENS = 16_000

RESPONSE_TOKENS = 700
REPLY_TOKENS = {Length.SHORT: 300, Length.MEDIUM: RESPONSE_TOKENS, Length.LONG: 1_500}
# A small model wanders when it writes for long.
SMALL_RESPONSE_TOKENS = 130
SMALL_REPLY_TOKENS = {Length.SHORT: 80, Length.MEDIUM: SMALL_RESPONSE_TOKENS, Length.LONG: 220}
# In a narrow window, the most that each length takes. The story so far needs the rest.
REPLY_PART_OF_ROOM = {Length.SHORT: 0.15, Length.MEDIUM: 0.25, Length.LONG: 0.35}


def choose_tuning(adventure: Adventure) -> GenerationSettings:
    """Return the settings for the adventure's next reply, lowered to fit the model's window."""
    model = get_story_model()
    length = Length(adventure.reply_length)
    layout = Layout.CACHED if model.built_in else Layout.CLASSIC
    samplers = {name: getattr(adventure, name) for name in Adventure.SAMPLERS}
    return GenerationSettings(
        model,
        adventure.context_tokens or _choose_usual_context(model),
        adventure.response_tokens or _choose_usual_reply(model, length),
        adventure.temperature,
        adventure.layout or layout,
        adventure.raw_output,
        length,
        {name: value for name, value in samplers.items() if value is not None},
        # A limit that the player set is a hard one, and a small model isn't asked for a tag.
        tag_tokens=0 if adventure.response_tokens or model.small else TAG_TOKENS,
        room_tokens=measure_room(model),
    ).fit()


def choose_context(persona: Persona) -> int | None:
    """Return a context length of which a long persona takes half, or None if the usual will do.

    A small model gets the persona condensed instead.
    """
    model, wanted = get_story_model(), 2 * measure_persona(persona)
    if wanted <= _choose_usual_context(model) or model.small:
        return None
    return min(wanted, WIDENED_CONTEXT_LIMIT_TOKENS)


def _choose_usual_context(model: LanguageModel) -> int:
    if model.small:
        return SMALL_CONTEXT_TOKENS
    if model.built_in:
        return BUILT_IN_CONTEXT_TOKENS
    return LARGE_CONTEXT_TOKENS if get_window(model) else CONTEXT_TOKENS


def _choose_usual_reply(model: LanguageModel, length: Length) -> int:
    tokens = (SMALL_REPLY_TOKENS if model.small else REPLY_TOKENS)[length]
    room = measure_room(model)
    return tokens if room is None else min(tokens, int(room * REPLY_PART_OF_ROOM[length]))
