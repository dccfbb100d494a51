"""Reading a story or a card, a passage at a time."""

from memory import bank
from memory.models import Memory
from memory.recall.terms import split_passages
from personas.executive.tick_context import TickContext
from personas.models import Goal, Thought
from turns.audience import EVERYONE

NAME = "reading"
APPEAL = 2.0
ONCE_EACH = True
PRIORITY = 20


def propose(moment: TickContext, thought: Thought | None) -> Goal | None:
    if thought and thought.kind != Thought.Kind.LORE:
        return None
    books = [b for b in moment.surroundings.list_books() if not thought or b.title == thought.text]
    begun = moment.character.goals.filter(activity=NAME).values_list("subject", flat=True)
    read = set(begun) if books else set()
    if unread := [book for book in books if str(book.id) not in read]:
        book = moment.rng.choice(unread)
        return Goal(
            text=f"Read “{book.title}”.",
            subject=str(book.id),
            secret=book.secret,
            priority=PRIORITY,
            progress={"passages": 0},
        )
    return None


def step(moment: TickContext, goal: Goal) -> bool:
    """A book that is gone, or that the character may no longer read, is finished."""
    books = (book for book in moment.surroundings.list_books() if str(book.id) == goal.subject)
    if (book := next(books, None)) is None:
        return True
    unread = split_passages(book.text)[goal.progress["passages"] :]
    if unread:
        bank.add_memory(
            moment.character.mind,
            EVERYONE,
            unread[0],
            origin=Memory.Origin.READ,
            speaker=f"Read in “{book.title[:150]}”",
            secret=book.secret,
            place=moment.character.place,
        )
        goal.progress["passages"] += 1
    return len(unread) <= 1
