"""Queue gossip jobs, and requeue waiting rumors when something changes."""

from collections.abc import Collection
from uuid import UUID, uuid4

from django.db.models import Q, QuerySet

from personas.models import Character, Rumor
from turns import jobs
from turns.database import in_batches

SPREAD = "gossip"
PLANT_LINES = "gossip lines"


def spread_soon(adventure_id: UUID, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, SPREAD, adventure_id, wake_worker=wake)


def plant_lines_soon(adventure_id: UUID) -> None:
    jobs.enqueue(adventure_id, PLANT_LINES, adventure_id)


def requeue_rumors(rumors: QuerySet[Rumor]) -> None:
    """Mark as due those of these rumors that someone has yet to hear, and queue the job."""
    waiting = rumors.exclude(stage=Rumor.Stage.SPENT)
    if adventure_ids := sorted(set(waiting.values_list("adventure", flat=True))):
        waiting.update(stage=Rumor.Stage.DUE, ticket=uuid4())
        for adventure_id in adventure_ids:
            spread_soon(adventure_id)


def follow_changes(provenance_ids: Collection[int]) -> None:
    """Requeue the rumors that a redo brought back, and those whose promise was taken back."""
    for batch in in_batches(provenance_ids):
        requeue_rumors(
            Rumor.objects.filter(memory__provenance__in=batch, memory__provenance__withdrawn=False)
        )
        requeue_rumors(Rumor.objects.filter(promise__provenance__in=batch))


def reopen(rumor: Rumor) -> None:
    """Ready a rumor for a fork, which may end before the promise or the meeting that it awaits."""
    rumor.promise = None
    if rumor.stage != Rumor.Stage.SPENT:
        rumor.stage = Rumor.Stage.DUE


def follow_move(character: Character) -> None:
    rumors = Rumor.objects.filter(
        Q(character=character) | Q(untold__has_key=character.persona.slug),
        adventure=character.adventure_id,
        # A job may be handling a due rumor right now, with the old places.
        stage__in=[Rumor.Stage.AWAITS_MEETING, Rumor.Stage.DUE],
    )
    requeue_rumors(rumors)
