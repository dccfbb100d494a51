"""Store the events that a game says a character saw or heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from memory import bank
from personas.conversations import get_conversation, is_group_chat, list_witnesses
from personas.models import Character
from turns import log
from turns.database import atomic_with_retry, in_batches
from turns.models import Conversation, Group, Player, Turn

# Few enough that storing them doesn't hold up other writers.
EVENTS_PER_TRANSACTION = 25


@dataclass(frozen=True)
class Event:
    speaker: str
    text: str
    ref: str = ""
    at: datetime | None = None


def observe(
    character: Character,
    events: Sequence[Event],
    *,
    player: Player | None = None,
    group: Group | None = None,
) -> int:
    """Store events as turns with no reply, less those whose `ref` came before. Return how many."""
    conversation = get_conversation(character, player, group)
    batches = in_batches(events, EVENTS_PER_TRANSACTION)
    return sum(_store(conversation, character, player, batch) for batch in batches)


@atomic_with_retry
def _store(
    conversation: Conversation, character: Character, player: Player | None, events: list[Event]
) -> int:
    conversation = log.lock(conversation.pk)
    earlier = Turn.objects.filter(character=character, player=player, ref__gt="")
    if is_group_chat(conversation):
        # What was reported to any of its characters, all of them have witnessed.
        earlier |= conversation.turns.filter(player=player, ref__gt="")
    seen = set(earlier.filter(ref__in=[e.ref for e in events]).values_list("ref", flat=True))
    turns = []
    for event in events:
        if event.ref and event.ref in seen:
            continue
        seen.add(event.ref)
        turns.append(
            Turn(
                mode=Turn.Mode.OBSERVED,
                speaker=event.speaker,
                text=event.text,
                ref=event.ref,
                at=event.at or timezone.now(),
                player=player,
                character=character,
                audience=conversation.audience,
            )
        )
    if turns:
        bank.record_turns(conversation, turns, list_witnesses(conversation, character))
    return len(turns)
