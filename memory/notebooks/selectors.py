"""Which lines of a character's notebooks one reader may have."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from memory.models import Note, Notebook
from memory.scope import Scope
from turns.audience import EVERYONE, for_player

COUNTS = Q(provenance__withdrawn=False, provenance__forgotten=False)
FACTS = Q(notebook__in=(Notebook.LONG_TERM, Notebook.TO_SORT))


def get_notes(scope: Scope, player_id: int) -> QuerySet[Note]:
    """Return a player's lines that the scope allows, whether or not they count.

    In a group, the profiles of its other speakers come too.
    """
    readable = Q(thread__audience__in=scope.audiences) & (Q(player=player_id) | Q(player=None))
    if groups := set(scope.audiences) - {EVERYONE, for_player(player_id)}:
        readable |= Q(FACTS, thread__audience__in=groups)
    if scope.groups:
        # Only facts, because nothing else is sure to hold just that player's words.
        readable |= Q(FACTS, thread__audience__in=scope.groups, player=scope.player_id)
    return Note.objects.filter(readable, thread__in=scope.get_threads())


def keep_current(notes: QuerySet[Note]) -> QuerySet[Note]:
    """Keep the lines that count, less those that a later one among them supersedes."""
    counting = notes.filter(COUNTS)
    later = counting.filter(
        Q(memory__gt=OuterRef("memory")) | Q(pk__gt=OuterRef("pk")),
        memory__gte=OuterRef("memory"),
        topic=OuterRef("topic"),
        player=OuterRef("player"),
    )
    return counting.filter(Q(topic="") | ~Exists(later))
