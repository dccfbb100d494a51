"""Writing a transcript into a hidden conversation and its witnesses' minds, in short transactions.

It stores what `memory.bank.record_turns` would, but starts no rumor and leaves gists to upkeep.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection

from adventures.models import Remainder
from exchange.chats.bulk_insert import insert_rows, update_rows
from exchange.chats.transcripts import Message
from memory import backfill
from memory.models import Memory, Mind, Thread
from memory.witnessing import drop_unheard
from moderation.watch_lists import screen_memories
from personas.models import Character
from turns.database import brief_transaction
from turns.models import Conversation, Player, Provenance, Turn
from turns.models.log import NARRATOR

# What one transaction writes at most, counting each witness's copy.
BATCH_ROWS = 400
BATCH_CHARACTERS = 400_000


@dataclass(frozen=True)
class Destination:
    """Where a transcript goes, and who was there."""

    conversation: Conversation
    player: Player
    # By the name that each has in the file.
    cast: Mapping[str, Character]
    minds: Sequence[Mind]

    def find_audience(self, message: Message) -> str:
        return self.player.audience if message.secret else self.conversation.audience


@dataclass
class Witness:
    """One mind's thread for one audience, while it is being written."""

    thread: Thread
    # What the file calls the mind.
    names: set[str]
    # Of the last message that it heard.
    depth: int = -1
    position: int = -1

    def hears(self, message: Message, audience: str) -> bool:
        is_there = message.witnesses is None or not self.names.isdisjoint(message.witnesses)
        return is_there and audience == self.thread.audience

    def has_forgotten(self, message: Message) -> bool:
        return message.hidden or not self.names.isdisjoint(message.forgotten_by)

    def place(self, depth: int) -> int:
        """Return a message's position in the thread. Its swipes share it."""
        self.position += depth != self.depth
        self.depth = depth
        return self.position


class Swipe(NamedTuple):
    """One of a message's alternative texts. Each becomes a turn."""

    message: Message
    depth: int
    text: str
    active: bool
    speaker: str
    # As the database takes it.
    at: Any


def store_messages(audience: Destination, messages: Sequence[Message], *, watch_list: str) -> None:
    conversation = audience.conversation
    witnesses = _list_witnesses(audience, messages)
    path: list[int] = []
    for swipes in _batch(_list_swipes(audience, messages), copies=len(audience.minds) + 1):
        with brief_transaction():
            ids = _insert_turns(audience, swipes)
            path += (pk for pk, swipe in zip(ids, swipes, strict=True) if swipe.active)
            turns = dict(zip(ids, swipes, strict=True))
            _link_turns(turns, messages, path)
            _keep_remainders(conversation, turns)
            for witness in witnesses:
                _insert_memories(audience, witness, turns)
            if watch_list:
                memories = Memory.objects.filter(turn__in=ids).select_related("provenance")
                screen_memories(conversation.adventure_id, list(memories), watch_list)
    Conversation.objects.filter(pk=conversation.pk).update(head=path[-1])


def _list_witnesses(audience: Destination, messages: Sequence[Message]) -> list[Witness]:
    """Create a thread for each mind and audience that has a message to hold."""
    witnesses, audiences = [], sorted(set(map(audience.find_audience, messages)))
    for mind in audience.minds:
        names = {name for name, character in audience.cast.items() if character.mind == mind}
        for readers in audiences:
            thread = Thread(
                mind=mind,
                conversation=audience.conversation,
                audience=readers,
                version=backfill.UNRATED_VERSION,
            )
            witness = Witness(thread, names or {NARRATOR})
            if any(witness.hears(each, audience.find_audience(each)) for each in messages):
                witnesses.append(witness)
    Thread.objects.bulk_create(witness.thread for witness in witnesses)
    return witnesses


def _list_swipes(audience: Destination, messages: Sequence[Message]) -> Iterator[Swipe]:
    adapt = connection.ops.adapt_datetimefield_value
    for depth, message in enumerate(messages):
        character = None if message.is_action else audience.cast.get(message.speaker)
        # A character knows its own lines by its persona's name.
        speaker = character.persona.name if character else message.speaker or str(audience.player)
        for number, text in enumerate(message.texts):
            yield Swipe(message, depth, text, number == message.chosen, speaker, adapt(message.at))


def _batch(swipes: Iterator[Swipe], *, copies: int) -> Iterator[list[Swipe]]:
    batch: list[Swipe] = []
    characters = 0
    for swipe in swipes:
        batch.append(swipe)
        characters += len(swipe.text)
        if len(batch) * copies >= BATCH_ROWS or characters * copies >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _insert_turns(audience: Destination, swipes: Sequence[Swipe]) -> list[int]:
    conversation = audience.conversation

    def find_character(message: Message) -> int | None:
        if message.is_action and not message.addressee:
            return conversation.character_id
        character = audience.cast.get(message.addressee if message.is_action else message.speaker)
        return character.pk if character else None

    return insert_rows(
        Turn(conversation=conversation, player=audience.player),
        ("depth", "active", "mode", "speaker", "text", "at", "character", "addressee", "audience"),
        [
            (
                s.depth,
                s.active,
                str(s.message.mode),
                s.speaker,
                s.text,
                s.at,
                find_character(s.message),
                s.message.addressee,
                audience.find_audience(s.message),
            )
            for s in swipes
        ],
    )


def _link_turns(turns: Mapping[int, Swipe], messages: Sequence[Message], path: list[int]) -> None:
    """Only the first reply answers an action, so that each later one keeps its own swipes."""
    links = []
    for pk, swipe in turns.items():
        if swipe.depth:
            parent = path[swipe.depth - 1]
            answers = messages[swipe.depth - 1].is_action and not swipe.message.is_action
            links.append((parent, parent if answers else None, pk))
    update_rows(Turn, ("parent_id", "answers_id"), links)


def _keep_remainders(conversation: Conversation, turns: Mapping[int, Swipe]) -> None:
    adapt = connection.ops.adapt_json_value
    rows = [
        (pk, adapt(swipe.message.fields, None))
        for pk, swipe in turns.items()
        if swipe.active and swipe.message.fields
    ]
    insert_rows(Remainder(conversation=conversation), ("turn", "fields"), rows)


def _insert_memories(audience: Destination, witness: Witness, turns: Mapping[int, Swipe]) -> None:
    thread = witness.thread
    heard = {
        pk: swipe
        for pk, swipe in turns.items()
        if witness.hears(swipe.message, audience.find_audience(swipe.message))
    }
    provenance_ids = insert_rows(
        Provenance(adventure_id=audience.conversation.adventure_id),
        ("turn", "withdrawn", "forgotten"),
        [
            (pk, not swipe.active, witness.has_forgotten(swipe.message))
            for pk, swipe in heard.items()
        ],
    )
    rows = []
    for (pk, swipe), provenance_id in zip(heard.items(), provenance_ids, strict=True):
        message = swipe.message
        player_id = audience.player.pk if message.is_action else None
        # To the narrator of a solo story, the player is "you".
        speaker = "" if message.is_action and thread.mind.is_narrator else swipe.speaker
        heard_text = drop_unheard(swipe.text, is_narrator=thread.mind.is_narrator)
        is_valid = swipe.active and not witness.has_forgotten(message)
        rows.append(
            (
                *(pk, provenance_id, witness.place(swipe.depth), is_valid),
                *(str(message.mode), speaker, message.addressee, player_id, swipe.at),
                *(heard_text, backfill.sketch_gist(heard_text)),
            )
        )
    insert_rows(
        Memory(mind=thread.mind, thread=thread, version=backfill.UNRATED_VERSION, unread=True),
        (
            *("turn", "provenance", "position", "valid"),
            *("mode", "speaker", "addressee", "player", "at"),
            *("text", "gist"),
        ),
        rows,
    )
