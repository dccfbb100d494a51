"""Where thoughts come from. To add a source, write a function here and mark it `@producer`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db.models import Q

from memory.models import ClaimKind, Memory, Note, Notebook
from memory.notebooks.selectors import NOBODY, OPEN_KINDS, get_notes, keep_current
from personas.executive import goals
from personas.executive.tick_choice import AWAY_SECONDS
from personas.executive.tick_context import TickContext
from personas.models import Thought
from turns.models import Turn

Kind = Thought.Kind
Producer = Callable[[TickContext], Iterable[Thought]]

PRODUCERS: list[Producer] = []
NEWEST_ROWS = 3
REMINISCENCE_ROWS = 200
NOTABLE_IMPORTANCE = 0.3
# What `think_of` needs of a memory.
FIELDS = ("pk", "thread__audience", "secret", "importance")


def producer(produce: Producer) -> Producer:
    PRODUCERS.append(produce)
    return produce


@producer
def notice_rumors(moment: TickContext) -> Iterator[Thought]:
    outside = moment.scope.get_threads().filter(conversation__isnull=True)
    rumors = moment.scope.get_memories().filter(thread__in=outside, origin=Memory.Origin.RUMOR)
    return think_of(rumors.order_by("-pk").values_list(*FIELDS)[:NEWEST_ROWS], Kind.RUMOR, 0.6)


@producer
def notice_what_is_open(moment: TickContext) -> Iterator[Thought]:
    player = moment.surroundings.player
    for note in read_open_claims(moment, player.pk if player else NOBODY):
        row = note.memory_id, note.thread.audience, note.secret, note.importance
        kind = Kind.PLAN if note.kind == ClaimKind.PROMISE else Kind.LEFT_OPEN
        yield from think_of([row], kind, 0.5)


@producer
def reminisce(moment: TickContext) -> Iterator[Thought]:
    if thread_ids := sorted(moment.scope.get_threads().values_list("pk", flat=True)):
        memories = moment.scope.get_memories().filter(
            thread=moment.rng.choice(thread_ids), importance__gte=NOTABLE_IMPORTANCE
        )
        notable = list(memories.order_by("-position").values_list(*FIELDS)[:REMINISCENCE_ROWS])
        yield from think_of(moment.rng.sample(notable, min(1, len(notable))), Kind.MEMORY, 0.25)


@producer
def dwell_on_goals(moment: TickContext) -> Iterator[Thought]:
    for goal in goals.list_passive_goals(moment)[:NEWEST_ROWS]:
        yield Thought(
            kind=Kind.PROMISE if goal.memory_id else Kind.GOAL,
            weight=goal.priority / 100,
            memory_id=goal.memory_id,
            text=goal.text,
            audience=goal.audience,
            secret=goal.secret,
        )


@producer
def notice_arrival(moment: TickContext) -> Iterator[Thought]:
    player, talk = moment.surroundings.player, moment.talk
    if player and (talk is None or moment.now - talk.met_at >= AWAY_SECONDS):
        audience = moment.scope.audiences[-1]
        yield Thought(kind=Kind.ARRIVAL, weight=0.2, text=f"{player} is here.", audience=audience)


@producer
def wander_through_lore(moment: TickContext) -> Iterator[Thought]:
    if books := moment.surroundings.list_books():
        book = moment.rng.choice(books)
        yield Thought(kind=Kind.LORE, weight=0.1, text=book.title, secret=book.secret)


def read_open_claims(moment: TickContext, player_id: int) -> list[Note]:
    """Return the weightiest promises and questions that concern this player, and are unsettled."""
    notes = keep_current(get_notes(moment.scope, player_id))
    unsettled = notes.filter(notebook=Notebook.RECENT, kind__in=OPEN_KINDS).select_related("thread")
    # A promise of its own is a goal, and nothing to ask after.
    own = Q(memory__mode=Turn.Mode.REPLY, memory__turn__character=moment.character)
    unsettled = unsettled.exclude(own, kind=ClaimKind.PROMISE)
    return list(unsettled.order_by("-importance", "-pk")[:NEWEST_ROWS])


def think_of(rows: Iterable[Any], kind: str, weight: float) -> Iterator[Thought]:
    """Yield a thought of each memory, weighted by its importance."""
    for pk, audience, secret, importance in rows:
        yield Thought(
            kind=kind,
            weight=weight * (1 + importance),
            memory_id=pk,
            audience=audience,
            secret=secret,
        )
