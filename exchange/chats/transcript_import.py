"""Make a bundle of a transcript, and store it as a hidden adventure with its cast."""

from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.utils import timezone

from adventures import lifecycle
from adventures.models import Adventure, Remainder, World
from adventures.play.model_settings import choose_context
from adventures.saves import purge
from adventures.unclaimed_imports import choose_owner
from exchange.bundles import Bundle, CastMember, ImportOptions, Staged
from exchange.chats.message_storage import Destination, store_messages
from exchange.chats.transcripts import Message, Transcript, split_message
from exchange.readers.character_cards import ARCHETYPE
from exchange.slugs import choose_slug
from inference.tokens import count_tokens
from memory import backfill
from memory.backfill import estimate_tokens
from personas.cast import ensure_characters, get_personas
from personas.conversations import get_conversation
from personas.models import Character, Persona
from turns import variables
from turns.models import Job
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

# Each of the cast holds its own memory of every message.
CAST_LIMIT = 20
SAMPLED_MESSAGES = 200


def stage_adventure(
    bundle: Bundle, transcript: Transcript, world: World, order: ImportOptions
) -> Staged:
    """Store a chat with one character as a private chat, and anything else as the story."""
    audience = _begin(bundle, transcript, world, order)
    adventure = audience.conversation.adventure
    try:
        store_messages(audience, transcript.messages, watch_list=world.watch_list)
    except Exception:
        purge.purge_soon(adventure.pk)
        raise
    return Staged(adventure, partial(_publish, adventure, use_model=order.use_model))


@transaction.atomic
def _begin(
    bundle: Bundle, transcript: Transcript, world: World, order: ImportOptions
) -> Destination:
    name, note = transcript.player_name, transcript.authors_note
    adventure = Adventure.objects.create(
        owner=choose_owner(order.owner, world),
        world=world,
        name=bundle.world["name"][:NAME_LENGTH],
        hidden=True,
        layout=world.layout,
        answers={lifecycle.NAME_QUESTION: name} if name else {},
        overrides={"authors_note": note} if note else {},
    )
    purge.purge_if_abandoned(adventure.pk)
    player = lifecycle.initialize_adventure(adventure, name)
    # So that a game can go on with the chat too.
    player.external_id = name
    player.save(update_fields=["external_id"])
    cast = {
        persona.name: _create_character(
            adventure, persona, understudy=world.chat_with, alone=bundle.opens_as_chat
        )
        for persona, _ in bundle.cast
    }
    minds = list(dict.fromkeys(character.mind for character in cast.values()))
    if bundle.opens_as_chat:
        [character] = cast.values()
        conversation = get_conversation(character, player)
        adventure.opens_with = character.persona.slug
        adventure.context_tokens = choose_context(character.persona)
        adventure.save(update_fields=["opens_with", "context_tokens"])
    else:
        conversation, minds = adventure.story, [adventure.narrator, *minds]
    conversation.adventure = adventure
    variables.store_imported(conversation, transcript.variables)
    if transcript.header:
        Remainder.objects.create(conversation=conversation, fields=transcript.header)
    return Destination(conversation, player, cast, minds)


def _create_character(
    adventure: Adventure, speaker: Persona, *, understudy: Persona | None, alone: bool
) -> Character:
    """A speaker is the world's persona of that name, or else belongs to this adventure alone."""
    personas = get_personas(adventure.pk)
    name = speaker.name.casefold()
    namesakes = (p for p in personas if name in (p.name.casefold(), p.nickname.casefold()))
    persona = next(namesakes, understudy if alone else None)
    if persona is None:
        persona, speaker.adventure = speaker, adventure
        persona.slug = choose_slug(persona.name, personas, fallback="character")
        persona.save()
    return ensure_characters(adventure.pk, [persona])[0]


def _publish(adventure: Adventure, *, use_model: bool) -> None:
    Job.objects.filter(adventure=adventure, kind=purge.PURGE).delete()
    backfill.begin(adventure.pk, use_model=use_model)


def bundle_transcript(bundle: Bundle, transcript: Transcript) -> Bundle:
    _add_warnings(bundle, transcript.messages)
    _fill_dates(transcript.messages)
    transcript.messages = [part for each in transcript.messages for part in split_message(each)]
    speakers = transcript.list_speakers()
    if len(speakers) > CAST_LIMIT:
        bundle.warnings.append(
            f"Only the {CAST_LIMIT} who speak most become characters. The others' words are kept."
        )
    bundle.cast = [
        CastMember(Persona(name=name, archetype=ARCHETYPE, scenario=transcript.scenario))
        for name in speakers[:CAST_LIMIT]
    ]
    bundle.opens_as_chat = transcript.is_private_chat
    bundle.is_transcript, bundle.is_chat = True, bool(speakers) and not transcript.is_story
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


def _add_warnings(bundle: Bundle, messages: Sequence[Message]) -> None:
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
