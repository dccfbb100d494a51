"""Load the claims that minds hold, seen or heard, with all else that bears on them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from django.db.models import F, Q, QuerySet

from memory.claims.heard import UNREAD, keep_heard, list_heard
from memory.models import Memory, Note
from memory.notebooks.selectors import OPEN_KINDS
from personas import temperament
from personas.beliefs.weighing import FIRST_HAND, Evidence, Stance, Verdict, judge, weigh_word
from personas.models import Feeling
from prose.names import fold_name
from turns.audience import EVERYONE
from turns.database import in_batches
from turns.models import Turn
from turns.provenance import COUNTS, Citation

# A player's id, or a character's slug.
Person = int | str
# Of a thing that is said again and again, only the latest tellings are weighed.
MOST_EVIDENCE = 30
# With more changes than this since a claim came, it is taken to have been believed at some time.
MOST_RETRACED = 25


class _Shift(NamedTuple):
    audience: str
    provenance_id: int
    trust_shift: float
    matter: str


@dataclass(frozen=True, eq=False)
class Held:
    """One claim in one mind. For a rumor, the note is as `list_heard` makes it."""

    note: Note
    # If it was witnessed: the character who holds it, and the one whose reply it is in, if any.
    own_slug: str | None = None
    speaker_slug: str | None = None

    @property
    def memory(self) -> Memory:
        return self.note.memory

    @property
    def mind_id(self) -> int:
        return self.memory.mind_id

    @property
    def audience(self) -> str:
        return self.note.thread.audience

    @property
    def citation(self) -> Citation:
        return Citation(self.note.provenance_id, self.note.provenance.revision)

    @property
    def key(self) -> tuple[int, int]:
        """Unique, and in the order in which the claims came."""
        return self.note.memory_id, self.note.pk or 0

    @property
    def matter(self) -> str:
        return self.note.matter or f"note {self.note.pk}"

    @property
    def origin(self) -> str:
        is_told = self.memory.turn_id and self.note.told
        return Memory.Origin.TOLD if is_told else self.memory.origin

    @cached_property
    def chain(self) -> list[str]:
        if self.memory.turn_id:
            return [self.memory.speaker] if self.note.told else []
        tellers = self.memory.rumor.chain
        # A rumor's chain starts with whoever acted, who told nobody if it was a deed.
        return [each["name"] for each in tellers if self.note.told or each["slug"]]

    @property
    def teller(self) -> Person | None:
        if not self.memory.turn_id:
            return self.memory.rumor.teller_slug
        return (self.memory.player_id or self.speaker_slug) if self.note.told else None

    @property
    def is_own_word(self) -> bool:
        return self.note.told and self.speaker_slug == self.own_slug is not None

    def weigh(self, trust: float) -> Evidence:
        if self.origin == Memory.Origin.WITNESSED or self.note.kind in OPEN_KINDS:
            return Evidence(self.note.against, 1)
        is_rumor = self.origin == Memory.Origin.RUMOR
        confidence = self.memory.rumor.confidence if is_rumor else FIRST_HAND
        chain = [fold_name(name) for name in self.chain] or [""]
        return Evidence(self.note.against, weigh_word(confidence, trust), chain[-1], chain[0])


def read_held(memories: QuerySet[Memory]) -> list[Held]:
    """Return the claims in these memories that count, in the order in which they came."""
    return _read(Note.objects.filter(memory__in=memories), memories)


def read_on_matters(
    mind_ids: Collection[int],
    matters: Collection[str],
    topics: Collection[str] = (),
    audiences: Collection[str] | None = None,
) -> list[Held]:
    """Return what these minds hold on any of the matters or topics."""
    within = Q(thread__mind__in=mind_ids)
    within &= Q() if audiences is None else Q(thread__audience__in=audiences)
    notes = Note.objects.filter(within, Q(matter__in=matters) | Q(topic__in=topics))
    rumors = Q(rumor__first_hand__in=Note.objects.filter(matter__in=matters).values("memory"))
    rumors |= Q(rumor__matter__in=matters)
    if topics:
        rumors |= Q(rumor__first_hand__notes__topic__in=topics)
    if any(matter.startswith(UNREAD) for matter in matters):
        rumors |= Q(rumor__claims=[])
    heard = Memory.objects.filter(within, rumors, thread__conversation=None).distinct()
    return [h for h in _read(notes, heard) if h.matter in matters or h.note.topic in topics]


def _read(notes: QuerySet[Note], memories: QuerySet[Memory]) -> list[Held]:
    own = (
        notes.filter(COUNTS, thread__mind__is_narrator=False, memory__turn__isnull=False)
        .exclude(kind="")
        .select_related("memory", "thread", "provenance")
        .annotate(
            replier=F("memory__turn__character__persona__slug"),
            own_slug=F("thread__mind__character__persona__slug"),
        )
    )
    held = [
        Held(note, note.own_slug, note.replier if note.memory.mode == Turn.Mode.REPLY else None)
        for note in own
    ]
    held += map(Held, list_heard(keep_heard(memories)))
    return sorted(held, key=lambda each: each.key)


class Minds:
    """All that some minds hold on the matters of some claims, and their trust in the tellers."""

    def __init__(self, held: Sequence[Held]) -> None:
        self.by_matter: dict[tuple[int, str], list[Held]] = defaultdict(list)
        self.by_topic: dict[tuple[int, str, int | None], list[Held]] = defaultdict(list)
        for each in sorted({each.key: each for each in held}.values(), key=lambda each: each.key):
            self.by_matter[each.mind_id, each.matter].append(each)
            self.by_topic[each.mind_id, each.note.topic, each.note.player_id].append(each)
        self.shifts: dict[tuple[int, Person | None], list[_Shift]] = defaultdict(list)
        tellers = {each.teller for each in held}
        if tellers - {None}:
            toward = Q(player__in=[each for each in tellers if isinstance(each, int)])
            toward |= Q(toward__persona__slug__in=[t for t in tellers if isinstance(t, str)])
            minds = {each.mind_id for each in held}
            shifts = Feeling.objects.filter(COUNTS, toward, character__mind__in=minds)
            columns = ("character__mind", "player", "toward__persona__slug", *_Shift._fields)
            for mind_id, player_id, slug, *row in shifts.exclude(trust_shift=0).values_list(
                *columns
            ):
                self.shifts[mind_id, player_id or slug].append(_Shift(*row))

    @classmethod
    def around(cls, held: Sequence[Held], audiences: Collection[str] | None = None) -> "Minds":
        related = list(held)
        for batch in in_batches(held):
            minds, matters = {each.mind_id for each in batch}, {each.matter for each in batch}
            related += read_on_matters(minds, matters, {e.note.topic for e in batch}, audiences)
        return cls(related)

    def revert(self, flipped: Sequence[Feeling]) -> "Minds":
        """Return these minds as they were before those shifts started or stopped counting."""
        before = copy(self)
        ids = {each.provenance_id for each in flipped}
        before.shifts = defaultdict(list)
        for key, shifts in self.shifts.items():
            before.shifts[key] = [each for each in shifts if each.provenance_id not in ids]
        for each in flipped:
            if not each.provenance.counts:
                teller = each.toward.persona.slug if each.toward else each.player_id
                shift = _Shift(each.audience, each.provenance_id, each.trust_shift, each.matter)
                before.shifts[each.character.mind_id, teller].append(shift)
        return before

    def was_ever_believed(self, held: Held, audiences: Collection[str]) -> bool:
        """Judge a claim as it came, and after each later thing that bears on it."""
        evidence = self.by_matter[held.mind_id, held.matter]
        on_topic = self.by_topic[held.mind_id, held.note.topic, held.note.player_id]
        rows = {each.note.provenance_id for each in (*evidence, *on_topic)}
        for teller in {each.teller for each in evidence}:
            rows |= {each.provenance_id for each in self.shifts.get((held.mind_id, teller), ())}
        later = sorted(pk for pk in rows if pk > held.note.provenance_id)
        return len(later) > MOST_RETRACED or any(
            self.judge(held, audiences, without=later[count:]).stance == Stance.BELIEVED
            for count in range(len(later) + 1)
        )

    def list_evidence(self, held: Held, audiences: Collection[str]) -> list[Held]:
        """Return what bears on a claim. Repeating a thing doesn't make its speaker surer of it."""
        known = [e for e in self.by_matter[held.mind_id, held.matter] if e.audience in audiences]
        return ([each for each in known if not each.is_own_word] or known)[-MOST_EVIDENCE:]

    def judge(
        self,
        held: Held,
        audiences: Collection[str] | None = None,
        *,
        without: Collection[int] = (),
        as_it_came: bool = False,
    ) -> Verdict:
        """Judge a claim by what those audiences may know, `without` the rows of some provenances.

        `as_it_came` goes by the trust that tellers had earned at first hand when the last word on
        the matter came. Feelings follow that verdict, which therefore can't depend on them.
        """
        audiences = audiences or (EVERYONE, held.audience)
        evidence = self.list_evidence(held, audiences)
        evidence = [each for each in evidence if each.note.provenance_id not in without]
        last = max((each.memory.provenance_id for each in evidence), default=0)

        @cache
        def find_trust(teller: Person | None) -> float:
            total = sum(
                shift.trust_shift
                for shift in self.shifts.get((held.mind_id, teller), ())
                if shift.audience in audiences and shift.provenance_id not in without
                # An accusation doesn't count against the denial of it.
                if shift.matter != held.matter
                if not as_it_came or (shift.provenance_id < last and not shift.matter)
            )
            return temperament.clamp(total)

        verdict = judge([e.weigh(find_trust(e.teller)) for e in evidence])[held.note.against]
        if not as_it_came and any(
            later.key > held.key and later.matter != held.matter
            for later in self.by_topic[held.mind_id, held.note.topic, held.note.player_id]
            if later.audience in audiences and later.note.provenance_id not in without
        ):
            return verdict._replace(stance=Stance.OUTDATED)
        return verdict
