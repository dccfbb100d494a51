"""Group the unread turns of a conversation by who witnessed them, and say which can be read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.conf import settings
from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from inference.tokens import count_tokens
from memory.models import Memory, Thread
from memory.notebooks.storage import NoteSource
from memory.witnessing import drop_unheard
from turns.prepared import prepared_rows

MOST_TURNS = 20
MOST_TOKENS = 3_000
NO_TURN = 2**62


@dataclass
class Stretch:
    """Turns that share an audience and their witnesses."""

    # For each turn, every witness's memory of it, in the same order.
    copies: list[Sequence[NoteSource]] = field(default_factory=list)
    tokens: int = 0
    # No later turn will join it: it is full, or its scene or its whisper has ended.
    is_closed: bool = False

    @property
    def turns(self) -> list[NoteSource]:
        """Each turn as all of its witnesses know it, and so without anyone's thoughts."""
        return list(map(_get_least, self.copies))

    @property
    def witnesses(self) -> Sequence[NoteSource]:
        return self.copies[-1]

    @property
    def is_ready(self) -> bool:
        return self.is_closed or len(self.copies) >= settings.NOTEBOOK_SORT_MESSAGES


def list_stretches(conversation_id: int) -> list[Stretch]:
    """Return the stretches that the conversation's next unread turns make, oldest first."""
    stretches: list[Stretch] = []
    newest: dict[str, Stretch] = {}
    for _, memories in groupby(_read_unread(conversation_id), lambda memory: memory.turn_id):
        for copies in _split_by_wording(list(memories)):
            audience, tokens = copies[0].thread__audience, count_tokens(_get_least(copies).text)
            for other in newest.values():
                # A whisper interrupts no scene, but anything ends a whisper.
                other.is_closed |= _is_whisper(other) and not _has_witnesses(other, copies)
            stretch = newest.get(audience)
            if stretch and not (_has_witnesses(stretch, copies) and _has_room(stretch, tokens)):
                stretch.is_closed = True
            if stretch is None or stretch.is_closed:
                stretches.append(stretch := Stretch())
                newest[audience] = stretch
            stretch.copies.append(copies)
            stretch.tokens += tokens
    return stretches


def _get_unread(conversation_id: int) -> QuerySet[Memory]:
    """Return no more than a stretch's worth of any thread, and whole turns only."""
    unread = Memory.objects.filter(unread=True, valid=True)
    threads = Thread.objects.filter(conversation=conversation_id)
    own = unread.filter(thread=OuterRef("pk")).order_by("turn").values("turn")
    next_stretch = Subquery(own[MOST_TURNS : MOST_TURNS + 1], BigIntegerField())
    limits = threads.annotate(last=Coalesce(next_stretch, NO_TURN))
    last = Subquery(limits.order_by("last").values("last")[:1])
    return unread.filter(thread__in=threads, turn__lte=last).order_by("turn", "mind")


_read_unread = prepared_rows(NoteSource, _get_unread)


def _split_by_wording(memories: list[NoteSource]) -> list[list[NoteSource]]:
    """Set apart a memory that someone has corrected, since the others never had its words."""
    alike = defaultdict(list)
    for memory in memories:
        revision = memory.provenance__revision
        alike[revision, memory.text if revision > memory.turn__revision else ""].append(memory)
    return list(alike.values())


def _get_least(copies: Sequence[NoteSource]) -> NoteSource:
    least = min(copies, key=lambda memory: (len(memory.text), memory.mind__is_narrator))
    # Version 0.1.0 gave every witness the whole post.
    is_narrators = all(memory.mind__is_narrator for memory in copies)
    return least._replace(text=drop_unheard(least.text, is_narrator=is_narrators))


def _is_whisper(stretch: Stretch) -> bool:
    first = stretch.copies[0][0]
    return first.thread__audience != first.thread__conversation__audience


def _has_witnesses(stretch: Stretch, copies: Sequence[NoteSource]) -> bool:
    return [each.thread_id for each in stretch.witnesses] == [each.thread_id for each in copies]


def _has_room(stretch: Stretch, tokens: int) -> bool:
    return len(stretch.copies) < MOST_TURNS and stretch.tokens + tokens <= MOST_TOKENS
