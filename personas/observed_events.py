"""Store the events that a game says characters saw or heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from django.utils import timezone

from memory import bank
from personas.conversations import get_conversation, list_chat_characters
from personas.gossip import same_event
from personas.models import Character
from turns import log
from turns.database import atomic_with_retry, in_batches
from turns.models import Conversation, Group, Player, Turn

# For one witness. Few enough that storing them doesn't hold up other writers.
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
    return observe_together([character], events, player=player, group=group)


def observe_together(
    characters: Sequence[Character],
    events: Sequence[Event],
    *,
    player: Player | None = None,
    group: Group | None = None,
    place: str = "",
) -> int:
    """Store each event once, for those of these characters who haven't had its `ref` before.

    Return how many were new to any of them.
    """
    if not characters:
        return 0
    if group and hasattr(group, "chat"):
        for character in characters:
            conversation = get_conversation(character, player, group)  # Refuses an outsider.
        # What is reported to any of its characters, all of them witness.
        company = list_chat_characters(conversation.pk)
        characters = list(dict.fromkeys([*characters, *company]))
    # One turn can be in only one conversation, so it goes into that of its first witness.
    conversation = get_conversation(characters[0], player, group)
    batches = in_batches(events, max(1, EVENTS_PER_TRANSACTION // len(characters)))
    return sum(_store(conversation, characters, player, batch, place) for batch in batches)


@atomic_with_retry
def _store(
    conversation: Conversation,
    characters: Sequence[Character],
    player: Player | None,
    events: list[Event],
    place: str,
) -> int:
    conversation = log.lock(conversation.pk)
    seen = _find_seen(conversation, player, {event.ref for event in events if event.ref})
    unseen = []
    for event in events:
        if witnesses := [each for each in characters if (event.ref, each.mind_id) not in seen]:
            unseen.append((witnesses, event))
            seen.update((event.ref, each.mind_id) for each in witnesses if event.ref)
    for witnesses, run in groupby(unseen, itemgetter(0)):
        turns = [
            Turn(
                mode=Turn.Mode.OBSERVED,
                speaker=event.speaker,
                text=event.text,
                ref=event.ref,
                at=event.at or timezone.now(),
                player=player,
                character=witnesses[0],
                audience=conversation.audience,
            )
            for _, event in run
        ]
        same_event.replace_hearsay(turns, witnesses)
        bank.record_turns(conversation, turns, [each.mind for each in witnesses], place=place)
    return len(unseen)


def _find_seen(
    conversation: Conversation, player: Player | None, refs: set[str]
) -> set[tuple[str, int]]:
    """Return each of these refs with each mind that has had it, as a witness or by name."""
    cast = Character.objects.filter(adventure=conversation.adventure_id)
    # The comparison with "" lets the database use the partial index.
    earlier = Turn.objects.filter(character__in=cast, player=player, ref__gt="", ref__in=refs)
    rows = earlier.values_list("ref", "character__mind", "memories__mind")
    return {(ref, mind_id) for ref, *mind_ids in rows for mind_id in mind_ids}
