"""Find who has heard what about one player, as it stands or as it stood after an earlier turn."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Exists, F, Min, OuterRef, Q, QuerySet

from memory.models import Memory, Note
from personas.beliefs.holdings import Held, Minds, read_held
from personas.beliefs.weighing import Stance
from personas.gossip.retelling import WORTH_TELLING
from personas.models import Character, Rumor
from turns.models import Player, Turn
from turns.provenance import COUNTS


@dataclass(frozen=True)
class Hearer:
    npc: str
    # witnessed, told or rumor.
    origin: str
    # The slug of the character who told it, which is its own if it is the source.
    heard_from: str | None
    chain: Sequence[str]
    hops: int
    stance: Stance
    confidence: float
    # How many turns the player had taken when it came.
    turn: int


@dataclass(frozen=True)
class News:
    """One claim about the player, and everyone who holds it, in the order in which they learned."""

    id: str
    text: str
    # The turn that it comes from, and whether that is the player's own.
    source: int
    is_own: bool
    hearers: list[Hearer] = field(default_factory=list)


class Reputation:
    """What is said of a player, going only by the audiences that the player reads."""

    def __init__(self, player: Player, audiences: Collection[str], turn: int | None = None) -> None:
        """`turn` counts the player's own actions. With none, or one yet to come, it is now."""
        self.player, self.audiences = player, audiences
        self._turns = Turn.objects.filter(
            conversation__adventure=player.adventure_id, active=True, audience__in=audiences
        )
        self._is_own = Q(player=player.pk, mode__in=Turn.ACTION_MODES)
        actions = self._turns.filter(self._is_own).annotate(start=Min("provenances"))
        # Provenances are numbered in the order in which things were learned.
        self._actions = sorted(actions.exclude(start=None).values_list("start", "pk"))
        self._starts = [start for start, _ in self._actions]
        self.turns = len(self._actions)
        self.turn = self.turns if turn is None else min(turn, self.turns)
        self._end = self._starts[self.turn] if self.turn < self.turns else None

    def read_action(self) -> str:
        """Return the words of the player's turn at this moment."""
        return Turn.objects.get(pk=self._actions[self.turn - 1][1]).text if self.turn else ""

    def find_sources(self, limit: int, before: int | None, hearer: Character | None) -> list[int]:
        """Return the latest turns that made news about the player, or news that `hearer` has."""
        held = Memory.objects.filter(self._is_known)
        name = str(self.player)
        naming = _get_claims(held).filter(Q(about__iexact=name) | Q(doer__iexact=name))
        turns = self._turns.filter(self._is_own & _is_news_in(held) | Q(Exists(naming)))
        if hearer:
            turns = turns.filter(_is_news_in(held.filter(mind=hearer.mind_id)))
        if before is not None:
            turns = turns.filter(pk__lt=before)
        return list(turns.order_by("-pk").values_list("pk", flat=True)[:limit])

    def list_news(self, source_ids: Collection[int]) -> list[News]:
        """Return the news about the player that came from these turns, the latest first."""
        sources = self._turns.filter(pk__in=source_ids)
        own_ids = set(sources.filter(self._is_own).values_list("pk", flat=True))
        holders: dict[int, tuple[int, str]] = {}
        for path in ("turn", "rumor__first_hand__turn"):
            found = Memory.objects.filter(self._is_known, **{f"{path}__in": sources})
            rows = found.values_list("pk", F(path), "mind__character__persona__slug")
            holders |= {pk: (source_id, slug) for pk, source_id, slug in rows}
        held = read_held(Memory.objects.filter(pk__in=holders))
        # A rumor's copy of a claim doesn't say that the claim itself is secret.
        secret = {each.note.pk for each in held if each.note.secret}
        shown = [
            each
            for each in held
            if each.note.pk not in secret and each.note.newsworthiness >= WORTH_TELLING
            if holders[each.memory.pk][0] in own_ids or self._is_named(each.note)
        ]

        minds = Minds.around(shown, self.audiences)
        later = self._list_later(minds)
        news: dict[tuple[int, str], News] = {}
        for each in shown:
            (source_id, slug), text = holders[each.memory.pk], each.note.text
            first = News(
                f"{each.memory.pk}.{each.note.pk or 0}", text, source_id, source_id in own_ids
            )
            hearer = self._describe(each, slug, minds, later)
            news.setdefault((source_id, text), first).hearers.append(hearer)
        return sorted(news.values(), key=lambda each: -each.source)

    @cached_property
    def _is_known(self) -> Q:
        known = Q(valid=True, secret=False, mind__is_narrator=False)
        known &= Q(thread__audience__in=self.audiences)
        return known if self._end is None else known & Q(provenance__lt=self._end)

    def _is_named(self, claim: Note) -> bool:
        return str(self.player).casefold() in (claim.about.casefold(), claim.doer.casefold())

    def _list_later(self, minds: Minds) -> set[int]:
        """Return the provenances of the claims and feelings that came after this moment."""
        if self._end is None:
            return set()
        claims = [each for matter in minds.by_matter.values() for each in matter]
        shifts = [each.provenance_id for toward in minds.shifts.values() for each in toward]
        later = {e.note.provenance_id for e in claims if e.memory.provenance_id >= self._end}
        return later | {each for each in shifts if each >= self._end}

    def _describe(self, held: Held, slug: str, minds: Minds, later: Collection[int]) -> Hearer:
        verdict = minds.judge(held, self.audiences, without=later)
        return Hearer(
            npc=slug,
            origin=str(held.origin),
            heard_from=held.teller if isinstance(held.teller, str) else None,
            chain=held.chain,
            hops=0 if held.memory.turn_id else held.memory.rumor.hops,
            stance=verdict.stance,
            confidence=verdict.confidence,
            turn=bisect_right(self._starts, held.memory.provenance_id),
        )


def _get_claims(held: QuerySet[Memory]) -> QuerySet[Note]:
    """Return the newsworthy claims in those memories that are of the outer query's turn."""
    memories = held.filter(turn=OuterRef(OuterRef("pk")))
    return Note.objects.filter(
        COUNTS, memory__in=memories, newsworthiness__gte=WORTH_TELLING, secret=False
    )


def _is_news_in(held: QuerySet[Memory]) -> Q:
    """Match the turns of which those memories hold news, at first hand or as a rumor."""
    # Starting from the turn's own rumors keeps the database from reading all others for each turn.
    told = Rumor.objects.filter(first_hand__turn=OuterRef(OuterRef("pk")), hops__gt=0)
    return Q(Exists(_get_claims(held))) | Q(Exists(held.filter(pk__in=told.values("memory"))))
