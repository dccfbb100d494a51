"""List a character's beliefs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from memory.models import Memory, Note
from personas.beliefs.holdings import Held, Minds, read_held
from personas.beliefs.weighing import Stance
from turns.audience import EVERYONE
from turns.database import in_batches
from turns.models import Provenance
from turns.provenance import COUNTS, Citation


@dataclass(frozen=True)
class Belief:
    # Unique within one mind.
    id: int
    mind_id: int
    # The memory that it is in, and that memory's audience.
    memory_id: int
    audience: str
    text: str
    kind: str
    # A `Memory.Origin`: witnessed, told, rumor or authored.
    origin: str
    # Who told it, from its source to the last teller. Empty for what was seen, or authored.
    chain: Sequence[str]
    confidence: float
    stance: Stance
    # The last turn of the adventure when it came, and the turn that it is of.
    turn_id: int | None
    source_turn_id: int | None
    # The player who took that turn, or whom it answered.
    player_id: int | None
    about: str
    # Beliefs on one matter agree if `against` is the same, and otherwise conflict.
    matter: str
    against: bool
    # Only those who may read the world's secrets may see its text.
    secret: bool
    # What a consequence of it must cite, so that undo and forgetting take that back.
    citations: Sequence[Citation]
    # Set after an undo or a redo, if the story as it now stands has no moment when it was believed.
    never_believed: bool = False


def keep_believing(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Keep the memories that hold a belief, for a list that comes in pages."""
    claims = Note.objects.filter(COUNTS, memory=OuterRef("pk")).exclude(kind="")
    is_heard = Q(turn=None, rumor__isnull=False)
    return memories.filter(Q(Exists(claims)) | is_heard, valid=True).exclude(text="")


def list_beliefs_in(
    memory_ids: Sequence[int], audiences: Collection[str] | None = None
) -> list[Belief]:
    """Return the beliefs in these memories, in their order.

    With no `audiences`, each is judged by what its own audience may know.
    """
    batches = (Memory.objects.filter(pk__in=batch) for batch in in_batches(memory_ids))
    places = {pk: place for place, pk in enumerate(memory_ids)}
    held = [each for batch in batches for each in read_held(batch)]
    held.sort(key=lambda each: places[each.memory.pk])
    return describe(held, Minds.around(held, audiences), audiences)


def describe(held: Sequence[Held], minds: Minds, audiences: Collection[str] | None) -> list[Belief]:
    turns = _read_turns({each.memory.pk for each in held})
    beliefs = []
    for each in held:
        note, within = each.note, audiences or (EVERYONE, each.audience)
        allies = [e for e in minds.list_evidence(each, within) if e.note.against == note.against]
        # If it wouldn't be believed on its own teller's word, it rests on the others' too.
        others = {ally.note.provenance_id for ally in allies} - {note.provenance_id}
        stands_alone = not others or (
            minds.judge(each, within, without=others).stance == Stance.BELIEVED
        )
        turn_id, source_turn_id, player_id = turns[each.memory.pk]
        beliefs.append(
            Belief(
                # Notes and memories are numbered apart, and a rumor may have no note.
                2 * note.pk if note.pk else 2 * each.memory.pk + 1,
                each.mind_id,
                each.memory.pk,
                each.audience,
                note.text,
                note.kind,
                str(each.origin),
                each.chain,
                *minds.judge(each, within),
                turn_id,
                source_turn_id,
                player_id,
                note.about,
                each.matter,
                note.against,
                note.secret,
                sorted({each.citation, *(() if stands_alone else (e.citation for e in allies))}),
            )
        )
    return beliefs


def _read_turns(memory_ids: Collection[int]) -> dict[int, tuple[int | None, ...]]:
    before = Provenance.objects.filter(
        adventure=OuterRef("provenance__adventure"),
        pk__lt=OuterRef("provenance"),
        turn__active=True,
    )
    turns: dict[int, tuple[int | None, ...]] = {}
    for batch in in_batches(memory_ids):
        rows = Memory.objects.filter(pk__in=batch).annotate(
            last=Subquery(before.order_by("-pk").values("turn")[:1]),
            first=F("rumor__first_hand__turn"),
        )
        columns = ("pk", "turn", "turn__player", "last", "first", "rumor__player")
        for pk, turn_id, player_id, last, first, whose in rows.values_list(*columns):
            turns[pk] = (turn_id, turn_id, player_id) if turn_id else (last, first, whose)
    return turns
