"""Which lines of a character's notebooks one reader may have."""

from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from memory.models import ClaimKind, Command, Note, Notebook
from memory.scope import Scope
from turns.audience import GROUP_PREFIX
from turns.provenance import COUNTS

# The topic of the line of Self that tells what a character and a player are to each other.
BOND = "bond"
FACTS = Q(notebook__in=(Notebook.LONG_TERM, Notebook.TO_SORT))
OPEN_KINDS = (ClaimKind.PROMISE, ClaimKind.QUESTION)
NOBODY = 0
# Comparable where the player is null, and SQLite can't prefer the player's index to the topic's.
_WHOSE = Coalesce("player", NOBODY, output_field=BigIntegerField())


def get_notes(scope: Scope, player_id: int) -> QuerySet[Note]:
    """Return a player's lines that the scope allows, whether or not they count.

    In a group, the profiles of its other speakers come too.
    """
    readable = Q(thread__audience__in=scope.audiences, whose__in=(player_id, NOBODY))
    in_a_group = Q(thread__audience__startswith=GROUP_PREFIX)
    readable |= Q(FACTS, in_a_group, thread__audience__in=scope.audiences)
    if scope.groups:
        # Only facts, because nothing else is sure to hold just that player's words.
        readable |= Q(FACTS, thread__audience__in=scope.groups, whose=scope.player_id)
    within = Q(thread__in=scope.get_threads())
    return Note.objects.alias(whose=_WHOSE).filter(within & readable)


def keep_current(notes: QuerySet[Note]) -> QuerySet[Note]:
    """Keep the lines that count, less those that a later one among them supersedes."""
    counting = notes.filter(COUNTS).alias(whose=_WHOSE)
    later = counting.filter(
        Q(memory__gt=OuterRef("memory")) | Q(pk__gt=OuterRef("pk")),
        memory__gte=OuterRef("memory"),
        topic=OuterRef("topic"),
        whose=OuterRef("whose"),
    )
    return counting.filter(Q(topic="") | ~Exists(later))


def get_open_notes(scope: Scope, player_id: int, *, forgotten: bool = False) -> QuerySet[Note]:
    """Return the lines that a player is shown, in the order in which they were told."""
    notes = get_notes(scope, player_id).filter(Q(whose__in=(player_id, NOBODY)))
    # A line that was forgotten along with its turn has thereby lost its source.
    by_hand = Command.objects.filter(origin=Command.Origin.NOTEBOOK, holds=True)
    with_turn = Q(
        Exists(by_hand.filter(forgets=OuterRef("provenance"))), memory__provenance__withdrawn=False
    )
    struck_out = notes.filter(
        Q(provenance__withdrawn=False) | with_turn, provenance__forgotten=True
    )
    shown = struck_out if forgotten else keep_current(notes)
    return shown.select_related("memory").order_by("memory", "pk")
