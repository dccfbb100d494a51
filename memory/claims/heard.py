"""Read the rumors that a mind holds as claims, so that they can be weighed with what it saw."""

from collections import defaultdict
from copy import copy
from typing import Any

from django.db.models import Q, QuerySet

from memory.claims.claim import name_topic
from memory.models import ClaimKind, Memory, Note
from turns.provenance import COUNTS

# What the matter of a rumor starts with, if nothing but its words says what that is.
UNREAD = "words"
# How newsworthy such a rumor is taken to be.
PASSED_ON = 0.5


def keep_heard(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Keep the rumors, and the lines of gossip that a creator gave to their first teller."""
    # Asked for those with no turn, SQLite would walk that index through every adventure.
    heard = memories.filter(origin__in=(Memory.Origin.RUMOR, Memory.Origin.AUTHORED))
    return heard.filter(valid=True, rumor__isnull=False).exclude(text="")


def list_heard(memories: QuerySet[Memory], *, counting: bool = True) -> list[Note]:
    """Return an unsaved note for each claim in these rumors, with the rumor's own provenance.

    A claim's `pk` is that of its first witness's note, if there is one.
    """
    heard = list(memories.select_related("rumor", "thread", "provenance"))
    sources = {memory.rumor.first_hand_id for memory in heard if memory.rumor.claims}
    originals: dict[int, list[Note]] = defaultdict(list)
    notes = Note.objects.filter(COUNTS if counting else Q(), memory__in=sources)
    for note in notes.order_by("pk") if sources else ():
        originals[note.memory_id].append(note)
    return [
        _hand_over(note, memory)
        for memory in heard
        for note in _list_told(memory, originals[memory.rumor.first_hand_id])
    ]


def _list_told(memory: Memory, originals: list[Note]) -> list[Note]:
    rumor: Any = memory.rumor
    told = [note for note in originals if note.kind and note.topic in rumor.claims]
    if told and not memory.provenance.is_revised:
        return told
    topic = name_topic(UNREAD, memory.text)
    whole = Note(text=memory.text, kind=ClaimKind.EVENT, topic=topic, matter=topic, told=True)
    if rumor.matter and not memory.provenance.is_revised:
        whole.matter, whole.against = rumor.matter, rumor.against
    whole.newsworthiness = PASSED_ON
    return [whole]


def _hand_over(original: Note, memory: Memory) -> Note:
    note = copy(original)
    note.memory, note.thread, note.provenance = memory, memory.thread, memory.provenance
    note.secret = memory.secret
    return note
