"""Track what derives from each turn, so that undoing or forgetting it withdraws all of that.

Each derived row has a `Provenance` that cites its direct sources, and counts only while they do.
A change is passed down the citations at once, inside the transaction that made it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q

from turns.database import in_batches
from turns.models import Provenance, Source, Turn
from turns.signals import standing_changed


class Citation(NamedTuple):
    """A source as it was read: its provenance, and the revision that it had."""

    provenance_id: int
    revision: int


# For a query on any derived row.
COUNTS = Q(provenance__withdrawn=False, provenance__forgotten=False)

_BROKEN_SOURCE = Q(echo=False) & (
    Q(cited__withdrawn=True) | Q(cited__forgotten=True) | ~Q(cited__revision=F("revision"))
)
# An echo outlives an edit of what it repeats, and doesn't pass from one reply to the next:
# otherwise one forgotten line would unravel the whole story after it.
_BROKEN_ECHO = Q(echo=True) & (
    Q(cited__forgotten=True)
    | Q(cited__held=True)
    | Q(cited__turn__active=False)
    | Q(cited__turn__isnull=True, cited__withdrawn=True)
)


def derive(adventure_id: UUID, citations: Collection[Citation] = ()) -> Provenance | None:
    """Start a derived row, or return None if a source has changed since it was read."""
    if not lock_sources(citations).issuperset(citations):
        return None
    provenance = Provenance.objects.create(adventure_id=adventure_id)
    cite([(provenance, citation) for citation in set(citations)])
    return provenance


def lock_sources(citations: Collection[Citation]) -> set[Citation]:
    """Return those of these sources that still count, at the revisions that they have now.

    Call it in the transaction that stores what cites them. They stay locked until that ends, so an
    undo either comes first and is seen here, or comes after and finds the new row.
    """
    if not citations:
        return set()
    current = Provenance.objects.select_for_update().filter(
        pk__in={citation.provenance_id for citation in citations}, withdrawn=False, forgotten=False
    )
    return set(map(Citation._make, current.order_by("pk").values_list("pk", "revision")))


def cite(pairs: Iterable[tuple[Provenance, Citation]]) -> None:
    Source.objects.bulk_create(
        Source(derived=derived, cited_id=cited_id, revision=revision)
        for derived, (cited_id, revision) in pairs
    )


def add_echoes(pairs: Collection[tuple[int, int]], *, all_count: bool) -> None:
    """Record, for pairs of provenance ids, that the first repeats the second."""
    Source.objects.bulk_create(
        Source(derived_id=derived_id, cited_id=cited_id, revision=0, echo=True)
        for derived_id, cited_id in pairs
    )
    if not all_count:
        _reassess({derived_id for derived_id, _ in pairs})


def follow_turns(turns: Sequence[Turn]) -> None:
    """Withdraw or restore what derives from these turns, to match whether they are active."""
    copies = Provenance.objects.filter(turn__in=turns)
    _reassess(copies.values_list("pk", flat=True))


def revise(provenance_ids: Collection[int]) -> None:
    """Record that these rows were reworded, which withdraws what cites their old words."""
    Provenance.objects.filter(pk__in=provenance_ids).update(revision=F("revision") + 1)
    _reassess(provenance_ids)


def set_forgotten(provenance_ids: Collection[int], forgotten: bool) -> None:
    """Forget these rows and all that derives from them, or bring them back."""
    Provenance.objects.filter(pk__in=provenance_ids).update(forgotten=forgotten)
    _reassess(provenance_ids)


def set_held(provenance_ids: Collection[int], held: bool) -> None:
    """Withdraw these rows and all that derives from them until they are released."""
    Provenance.objects.filter(pk__in=provenance_ids).update(held=held)
    _reassess(provenance_ids)


def find_dependents(provenance_ids: Collection[int]) -> set[int]:
    """Return the rows that count now, and would stop if these were forgotten. Nothing changes."""
    forgotten = set(provenance_ids)
    fallen: set[int] = set()
    wave, breaks = forgotten, Q()
    while wave:
        citing = Source.objects.filter(breaks, derived__withdrawn=False, derived__forgotten=False)
        reached = {
            pk
            for batch in in_batches(wave)
            for pk in citing.filter(cited__in=batch).values_list("derived", flat=True)
        }
        wave = reached - fallen - forgotten
        fallen |= wave
        # Later waves are withdrawn and not forgotten, which breaks fewer echoes.
        breaks = Q(echo=False) | Q(cited__turn__isnull=True)
    return fallen


def _reassess(provenance_ids: Iterable[int]) -> None:
    wave = set(provenance_ids)
    changed = set(wave)
    for batch in in_batches(wave):
        _update_withdrawn(batch)
    while wave:
        citing = {
            pk
            for batch in in_batches(wave)
            for pk in Source.objects.filter(cited__in=batch).values_list("derived", flat=True)
        }
        wave = {pk for batch in in_batches(citing) for pk in _update_withdrawn(batch)}
        changed |= wave
    if changed:
        standing_changed.send(Provenance, provenance_ids=changed)


def _update_withdrawn(provenance_ids: Sequence[int]) -> list[int]:
    """Set `withdrawn` from each row's sources and hold, and return the rows where it changed."""
    rows = Provenance.objects.filter(pk__in=provenance_ids).annotate(
        unsupported=Exists(
            Source.objects.filter(_BROKEN_SOURCE | _BROKEN_ECHO, derived=OuterRef("pk"))
        )
        | Exists(Turn.objects.filter(Q(active=False) | Q(erased=True), pk=OuterRef("turn")))
    )
    flipped: dict[bool, list[int]] = {True: [], False: []}
    for pk, withdrawn, *causes in rows.values_list("pk", "withdrawn", "unsupported", "held"):
        if withdrawn != any(causes):
            flipped[not withdrawn].append(pk)
    for withdrawn, pks in flipped.items():
        Provenance.objects.filter(pk__in=pks).update(withdrawn=withdrawn)
    return flipped[True] + flipped[False]
