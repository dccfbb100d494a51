"""Building an adventure round a transcript, out of sight."""

from functools import partial

from django.db import transaction

from adventures import lifecycle
from adventures.exchange.bundles import Bundle, Order, Staged
from adventures.exchange.chats.storing import Audience, store_messages
from adventures.exchange.chats.transcripts import Transcript
from adventures.exchange.slugs import choose_slug
from adventures.exchange.unclaimed import choose_owner
from adventures.models import Adventure, Remainder, World
from adventures.play.model_settings import choose_context
from adventures.saves import purging
from memory import backlog
from personas.cast import bring_to_life, get_personas
from personas.conversations import get_conversation
from personas.models import Character, Persona
from turns.models import Job
from turns.models.players import NAME_LENGTH


def stage_adventure(bundle: Bundle, transcript: Transcript, world: World, order: Order) -> Staged:
    """Store a chat with one character as a private chat, and anything else as the story."""
    audience = _begin(bundle, transcript, world, order)
    adventure = audience.conversation.adventure
    try:
        store_messages(audience, transcript.messages, watch_list=world.watch_list)
    except Exception:
        purging.purge_soon(adventure.pk)
        raise
    return Staged(adventure, partial(_publish, adventure, use_model=order.use_model))


@transaction.atomic
def _begin(bundle: Bundle, transcript: Transcript, world: World, order: Order) -> Audience:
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
    purging.purge_if_abandoned(adventure.pk)
    player = lifecycle.furnish(adventure, name)
    # So that a game can go on with the chat too.
    player.external_id = name
    player.save(update_fields=["external_id"])
    cast = {
        persona.name: _cast(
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
    if transcript.header:
        Remainder.objects.create(conversation=conversation, fields=transcript.header)
    return Audience(conversation, player, cast, minds)


def _cast(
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
    return bring_to_life(adventure.pk, [persona])[0]


def _publish(adventure: Adventure, *, use_model: bool) -> None:
    Job.objects.filter(adventure=adventure, kind=purging.PURGE).delete()
    backlog.begin(adventure.pk, use_model=use_model)
