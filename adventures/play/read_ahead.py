"""Having the built-in model read the next prompts while the player reads the last reply."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from adventures.models import Adventure
from adventures.play import narrator_prompt
from adventures.play.model_settings import choose_tuning
from adventures.play.scenes import read_scene
from adventures.play.speaker_context import set_stage
from adventures.state.selectors import get_shared
from inference.backends.local.backend import is_any_loaded
from inference.budget import PromptTooLong
from inference.choice import get_built_in_backend
from inference.prompts import Prompt, Section
from personas.conversations import list_chat_characters
from personas.dialogue import prompt as dialogue
from personas.dialogue.reply_inputs import Occasion, ReplyOptions
from personas.models import Character
from turns import players
from turns.database import run_in_db_thread
from turns.models import Attempt, Conversation, Player, Turn
from turns.replies.generation_settings import GenerationSettings

# The model keeps about this many prompts. One more would push the likeliest out.
MOST_SPEAKERS = 3
# For the action, and a card that it fires.
HEADROOM_TOKENS = 100
GUESSED = ("lore", "action")
PLACEHOLDER = Section.of_text("action", "Last action", "…")

logger = logging.getLogger(__name__)


def read_ahead(adventure: Adventure, conversation: Conversation, player: Player) -> None:
    """Have the built-in model, if it is in use, read the likely next prompts in advance."""
    if (backend := get_built_in_backend()) is None:
        return
    tuning = replace(choose_tuning(adventure), headroom_tokens=HEADROOM_TOKENS)
    requests = []
    with suppress(PromptTooLong):  # The action itself will say so.
        for prompt in _build_prompts(adventure, conversation, player, tuning):
            requests.append(tuning.build_request(_drop_guesses(prompt)))
    backend.read_ahead(requests)


async def read_ahead_after(adventure: Adventure, attempt: Attempt) -> None:
    """Read ahead once a reply is stored. Nothing that goes wrong here fails that reply."""

    def read() -> None:
        read_ahead(adventure, adventure.get_conversation(attempt.conversation_id), attempt.player)

    try:
        if is_any_loaded():
            await run_in_db_thread(read)
    except Exception:
        logger.exception("The next prompts could not be read ahead")


def _drop_guesses(prompt: Prompt) -> Prompt:
    """End a prompt where it begins to depend on the action, to leave time for other speakers."""
    story_end = [section.name for section in prompt.body].index("recent") + 1
    certain = takewhile(lambda section: section.name not in GUESSED, prompt.body[story_end:])
    # A chat template treats a last message of the model's own as one to go on with.
    return replace(prompt, body=[*prompt.body[:story_end], *certain, PLACEHOLDER])


def _build_prompts(
    adventure: Adventure, conversation: Conversation, player: Player, tuning: GenerationSettings
) -> Iterator[Prompt]:
    """Yield the prompts as they would be with no action, the likeliest speaker's first."""
    unknown = Turn(
        mode=Turn.Mode.CONTINUE, conversation=conversation, player=player, speaker=str(player)
    )
    occasion = Occasion(conversation, player, conversation.audience)
    shared = get_shared(adventure)
    scene = read_scene(adventure, shared.location)
    speakers: list[Character | None] = [None, *scene.present]
    if conversation.kind != Conversation.Kind.STORY:
        character = conversation.character
        speakers = [character] if character else [*list_chat_characters(conversation.pk)]
    last_id = conversation.head.character_id if conversation.head else None
    speakers.sort(key=lambda character: (character and character.pk) != last_id)

    for character in speakers[:MOST_SPEAKERS]:
        if character is None:
            readers = list(dict.fromkeys([*players.get_story_players(adventure.pk), player]))
            yield narrator_prompt.build_prompt(adventure, unknown, shared, scene, readers, tuning)[
                0
            ]
        else:
            stage = set_stage(adventure, character, replace(occasion, action=unknown))
            yield dialogue.build_prompt(replace(stage, tuning=tuning), occasion, ReplyOptions())[0]
