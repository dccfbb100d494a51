"""Find the earlier claims that a stretch may outdate or settle."""

from collections import Counter
from collections.abc import Collection, Sequence

from django.db.models import QuerySet

from memory.claims.heard import keep_heard, list_heard
from memory.claims.stretches import Stretch
from memory.models import Memory, Note
from memory.notebooks.selectors import BOND, OPEN_KINDS, keep_current
from memory.recall.terms import find_terms
from turns.provenance import COUNTS

CANDIDATES = 300
MOST_RELATED = 20
MOST_RUMORS = 5

# The same claim has the same key in every mind.
Key = tuple[int | None, str, str]


def list_related(stretch: Stretch, kinds: Sequence[str] = ()) -> list[Note]:
    """Return, oldest first, claims that every witness holds, so that none learns anything by them.

    What is still open comes first, then what shares most words with the stretch, then the newest.
    """
    first, *others = sorted(stretch.witnesses, key=lambda memory: memory.mind__is_narrator)
    standing = keep_current(_get_held(stretch, [first.mind_id])).filter(shelved=False)
    standing = standing.filter(kind__in=kinds) if kinds else standing
    notes = list(standing.order_by("-pk")[:CANDIDATES])
    if notes and others:
        shared = _get_held(stretch, [other.mind_id for other in others])
        shared = shared.filter(topic__in={note.topic for note in notes})
        holders = Counter(key for _, key in {(n.memory.mind_id, get_key(n)) for n in shared})
        notes = [note for note in notes if holders[get_key(note)] == len(others)]

    terms = {term for turn in stretch.turns for term in find_terms(turn.text)}

    def rank(note: Note) -> tuple[bool, int, int]:
        return note.kind in OPEN_KINDS, len(terms.intersection(note.terms.split())), note.pk

    return sorted(sorted(notes, key=rank)[-MOST_RELATED:], key=lambda note: note.pk)


def list_shared_rumors(stretch: Stretch) -> list[Note]:
    """Return the rumors that every witness has heard and that the stretch may be about."""
    if any(witness.mind__is_narrator for witness in stretch.witnesses):
        return []  # It hears none.
    heard = _list_heard(stretch)
    holders = Counter(key for _, key in {(note.memory.mind_id, get_key(note)) for note in heard})
    shared = {get_key(n): n for n in heard if holders[get_key(n)] == len(stretch.witnesses)}
    terms = {term for turn in stretch.turns for term in find_terms(turn.text)}
    overlaps = {key: len(terms.intersection(find_terms(n.text))) for key, n in shared.items()}
    return [shared[key] for key, count in Counter(overlaps).most_common(MOST_RUMORS) if count]


def _list_heard(stretch: Stretch) -> list[Note]:
    memories = Memory.objects.filter(
        thread__mind__in=[witness.mind_id for witness in stretch.witnesses],
        thread__audience=stretch.witnesses[0].thread__audience,
        thread__conversation=None,
        secret=False,
    )
    return list_heard(keep_heard(memories).order_by("-pk")[:CANDIDATES])


def find_copies(stretch: Stretch, notes: Sequence[Note]) -> dict[tuple[int, Key], Note]:
    """Return each witness's own copy of these claims, by its mind and the claim's key."""
    if not notes:
        return {}
    held = _get_held(stretch, [witness.mind_id for witness in stretch.witnesses])
    copies = list(held.filter(topic__in={note.topic for note in notes}))
    if any(note.memory.turn_id is None for note in notes):
        copies += _list_heard(stretch)
    return {(copy.memory.mind_id, get_key(copy)): copy for copy in copies}


def list_standing(memory_ids: Collection[int]) -> list[Note]:
    """Return the claims that these memories have from an earlier reading."""
    return list(Note.objects.filter(COUNTS, memory__in=memory_ids).exclude(kind=""))


def get_key(note: Note) -> Key:
    # Minds that read one turn apart may hold different words on the same topic.
    return note.memory.turn_id, note.topic, note.text if note.by_model else note.words


def _get_held(stretch: Stretch, mind_ids: Sequence[int]) -> QuerySet[Note]:
    audience = stretch.witnesses[0].thread__audience
    notes = Note.objects.filter(COUNTS, thread__mind__in=mind_ids, thread__audience=audience)
    return notes.exclude(topic__in=("", BOND)).select_related("memory", "provenance")
