"""From a transcript to what the import service needs: a cast, counts and a step that stores it."""

from collections.abc import Sequence
from functools import partial

from django.utils import timezone

from adventures.exchange.bundles import Bundle, Member
from adventures.exchange.chats.staging import stage_adventure
from adventures.exchange.chats.transcripts import Message, Transcript, split_message
from adventures.exchange.readers.characters import ARCHETYPE
from inference.tokens import count_tokens
from memory.backlog import estimate_tokens
from personas.models import Persona
from turns.models.log import TURN_TEXT_LIMIT

# Each of the cast holds its own memory of every message.
CAST_LIMIT = 20
SAMPLED_MESSAGES = 200


def bundle_transcript(bundle: Bundle, transcript: Transcript) -> Bundle:
    _note_oddities(bundle, transcript.messages)
    _fill_dates(transcript.messages)
    transcript.messages = [part for each in transcript.messages for part in split_message(each)]
    speakers = transcript.list_speakers()
    if len(speakers) > CAST_LIMIT:
        bundle.warnings.append(
            f"Only the {CAST_LIMIT} who speak most become characters. The others' words are kept."
        )
    bundle.cast = [
        Member(Persona(name=name, archetype=ARCHETYPE, scenario=transcript.scenario))
        for name in speakers[:CAST_LIMIT]
    ]
    bundle.opens_as_chat = len(speakers) == 1
    bundle.is_transcript = True
    bundle.turns = len(transcript.messages)
    sample = transcript.messages[:: bundle.turns // SAMPLED_MESSAGES + 1]
    bundle.estimated_tokens = estimate_tokens(
        bundle.turns,
        [count_tokens(message.text) for message in sample],
        characters=len(bundle.cast),
        narrators=0 if bundle.opens_as_chat else 1,
    )
    bundle.step = partial(stage_adventure, bundle, transcript)
    return bundle


def _note_oddities(bundle: Bundle, messages: Sequence[Message]) -> None:
    if hidden := sum(message.hidden for message in messages):
        bundle.warnings.append(
            f"Hidden from the model, and so shown but forgotten: {hidden:,} of the messages."
        )
    if long := sum(len(message.text) > TURN_TEXT_LIMIT for message in messages):
        bundle.warnings.append(
            f"Longer than {TURN_TEXT_LIMIT:,} characters, and so split into several turns: "
            f"{long:,} of the messages."
        )


def _fill_dates(messages: Sequence[Message]) -> None:
    """Give a message with no date that of the one before, or else the first that there is."""
    latest = next((message.at for message in messages if message.at), timezone.now())
    for message in messages:
        latest = message.at = message.at or latest
