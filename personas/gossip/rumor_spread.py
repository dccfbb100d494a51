"""Carrying an adventure's rumors along their links, a hop at a time."""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet

from memory import bank
from memory.models import Memory
from personas import cast, impressions
from personas.beliefs import changes
from personas.gossip import same_event
from personas.gossip.links import choose_hearers, get_links
from personas.gossip.promises import find_promise
from personas.gossip.retelling import word_rumor
from personas.models import Character, Grapevine, Persona, Rumor
from turns import jobs
from turns.audience import EVERYONE
from turns.errors import ReplyInProgress
from turns.models import Provenance, Turn
from turns.prepared import prepared

# After this long the job goes to the back of the queue, so that a long backlog starves nobody.
TURN_SECONDS = 0.5
# A reply wakes the job when it ends. This is for one whose process is killed.
REPLY_PATIENCE = jobs.HEAD_START
RUMORS_READ = 50
# Once it has this many new hearers, a piece of news is stored before it goes further.
HEARERS_AT_ONCE = 20

Stage = Rumor.Stage


def spread_some(adventure_id: UUID) -> timedelta | None:
    """Pass on what is due, and return how long to wait before looking again, if at all."""
    round_ = _Round(adventure_id)
    deadline = time.monotonic() + TURN_SECONDS
    wait, last_id, has_more = None, 0, True
    # Oldest first, so that news reaches each hearer by its shortest way.
    while has_more and (due := round_.list_due(last_id)):
        has_more = len(due) == RUMORS_READ
        # A watched word may stop a rumor at any hop, and beyond a full page there may be a shorter
        # way. Otherwise all hops are stored in one transaction.
        one_hop = has_more or bool(due[0].watch_list)
        groups: dict[object, list[Rumor]] = defaultdict(list)
        for rumor in due:
            groups[rumor.pk if one_hop else (rumor.seed, rumor.memory.thread.audience)].append(
                rumor
            )
        for rumors in groups.values():
            if last_id and time.monotonic() > deadline:
                return jobs.AT_ONCE
            last_id = max(last_id, rumors[-1].pk)
            try:
                heard = round_.spread(rumors, one_hop=one_hop)
            except ReplyInProgress:
                wait, deadline = REPLY_PATIENCE, time.monotonic() + TURN_SECONDS
                continue
            if heard is None:
                wait = REPLY_PATIENCE  # Another witness may still have the news to tell.
            else:
                has_more |= any(rumor.stage == Stage.DUE for rumor in heard)
    return wait


class _Link(NamedTuple):
    hearer_id: int
    name: str
    chance: float


class _Round:
    """One run of the job, under the world's settings and links as they were when it began."""

    def __init__(self, adventure_id: UUID) -> None:
        self.adventure_id = adventure_id
        self.rules = Grapevine.objects.filter(world__adventures=adventure_id).first() or Grapevine()
        self.is_slowed = self.rules.pace == Grapevine.Pace.TURNS
        # By their personas. They are read again for each piece of news, because they move.
        self._hearers: dict[int, Character] = {}

    @cached_property
    def turns_taken(self) -> int:
        return self._get_actions().count()

    @cached_property
    def links(self) -> dict[int, dict[str, _Link]]:
        """By the teller's persona, and then by the hearer's slug."""
        rows = get_links(self.adventure_id).filter(teller__in=cast.get_personas(self.adventure_id))
        links: dict[int, dict[str, _Link]] = defaultdict(dict)
        for teller_id, slug, hearer_id, name, chance in rows.values_list(
            "teller", "hearer__slug", "hearer", "hearer__name", "leak_chance"
        ):
            links[teller_id][slug] = _Link(hearer_id, name, chance)
        return links

    def list_due(self, last_id: int) -> list[Any]:
        ripe_if_heard_by = self.turns_taken - self.rules.turns_per_hop if self.is_slowed else None
        return _list_due(self.adventure_id, last_id, ripe_if_heard_by)

    def spread(self, rumors: list[Rumor], *, one_hop: bool) -> list[Rumor] | None:
        """Pass on one piece of news from those who hold it, and return its new hearers' rumors.

        If a source changed meanwhile, store nothing and return None.
        """
        find_fellows = partial(same_event.find_aware, self.adventure_id, rumors[0].first_hand)
        aware = _find_aware(rumors[0]) | find_fellows()
        tellers, retellings, heard = list(rumors), [], []
        claims = {}
        self._hearers = {}
        for rumor in tellers:
            if not self._find_unaware(rumor, rumor.untold, aware):
                rumor.stage, rumor.untold = Stage.SPENT, {}
                continue
            text, claims[rumor.memory.pk], topics = word_rumor(rumor.memory)
            for new in self._pass_on(rumor, text, aware):
                new.claims = list(topics)
                heard.append(new)
                retellings.append((new.memory, rumor.memory))
                if new.stage == Stage.DUE and not one_hop and len(heard) < HEARERS_AT_ONCE:
                    tellers.append(new)

        audience = EVERYONE if self.rules.crosses_players else rumors[0].memory.thread.audience
        with transaction.atomic(), jobs.together():
            if heard and not find_fellows().isdisjoint(new.memory.mind_id for new in heard):
                return None  # The game has just told one of them itself.
            if heard and not bank.plant_retellings(audience, retellings, claims):
                return None
            Rumor.objects.bulk_create(heard)
            if heard:
                impressions.follow_rumors(self.adventure_id, heard)
                changes.announce_new(self.adventure_id, [new.memory.pk for new in heard])
            _store_progress(rumors)
        return heard

    def _pass_on(self, rumor: Rumor, text: str, aware: set[int]) -> list[Rumor]:
        """Return an unsaved rumor for whoever may hear it now, and note what the rest wait for."""
        teller = rumor.character.persona
        if rumor.hops >= self.rules.max_hops or not text:
            rumor.stage, rumor.untold = Stage.SPENT, {}
            return []
        if self.is_slowed:
            rumor.heard_at_turn = self._find_turn_heard(rumor)
            if self.turns_taken < rumor.heard_at_turn + self.rules.turns_per_hop:
                rumor.stage = Stage.AWAITS_TURNS
                return []

        rumor.promise = find_promise(rumor.character, rumor.memory)
        restraint = teller.discretion if rumor.promise else 0
        leaking = choose_hearers(rumor.seed, teller.slug, rumor.untold, restraint=restraint)
        hearers = self._find_unaware(rumor, leaking, aware)
        at_hand = [hearer for hearer in hearers if self._can_talk(rumor.character, hearer)]
        aware.update(hearer.mind_id for hearer in at_hand)

        hushed = rumor.untold.keys() - leaking.keys()
        away = {hearer.persona.slug for hearer in hearers if hearer not in at_hand}
        rumor.stage = Stage.AWAITS_MEETING if away else Stage.HUSHED if hushed else Stage.SPENT
        rumor.untold = {slug: rumor.untold[slug] for slug in hushed | away}
        if not at_hand:
            return []
        words = bank.build_text_fields(text)
        return [self._tell(rumor, hearer, words) for hearer in at_hand]

    def _get_actions(self) -> QuerySet[Turn]:
        return Turn.objects.filter(
            conversation__adventure=self.adventure_id, active=True, mode__in=Turn.ACTION_MODES
        ).exclude(mode=Turn.Mode.OOC)

    def _find_turn_heard(self, rumor: Rumor) -> int:
        if rumor.heard_at_turn is not None:
            return rumor.heard_at_turn
        if turn_id := rumor.memory.turn_id:
            return self._get_actions().filter(pk__lte=turn_id).count()
        return self.turns_taken

    def _find_unaware(
        self, rumor: Rumor, slugs: Collection[str], aware: set[int]
    ) -> list[Character]:
        """Return those of them who are still linked, and neither know the news nor made it."""
        persona_ids = [
            link.hearer_id
            for slug, link in self.links[rumor.character.persona_id].items()
            if slug in slugs and not _is_speaker(rumor.first_hand, slug, link.name)
        ]
        if unread := [pk for pk in persona_ids if pk not in self._hearers]:
            found = cast.list_embodied(self.adventure_id, unread)
            if len(found) < len(unread):
                personas = Persona.objects.filter(pk__in=unread)
                found = cast.ensure_characters(self.adventure_id, personas)
            self._hearers |= {each.persona_id: each for each in found}
        hearers = filter(None, map(self._hearers.get, sorted(persona_ids)))
        return [hearer for hearer in hearers if hearer.mind_id not in aware]

    def _can_talk(self, teller: Character, hearer: Character) -> bool:
        if self.rules.pace != Grapevine.Pace.MEETING or not teller.place:
            return True
        return bool(cast.find_present([hearer], teller.place))

    def _tell(self, rumor: Rumor, hearer: Character, words: dict[str, Any]) -> Rumor:
        teller = rumor.character.persona
        chances = {slug: link.chance for slug, link in self.links[hearer.persona_id].items()}
        untold = choose_hearers(rumor.seed, hearer.persona.slug, chances)
        goes_on = untold and rumor.hops + 1 < self.rules.max_hops
        heard_at = rumor.heard_at_turn if self.is_slowed else None
        memory = Memory(
            mind=hearer.mind,
            provenance=Provenance(adventure_id=self.adventure_id),
            origin=Memory.Origin.RUMOR,
            speaker=teller.name,
            secret=rumor.memory.secret,
            place=hearer.place,
            **words,
        )
        return Rumor(
            adventure_id=self.adventure_id,
            seed=rumor.seed,
            character=hearer,
            memory=memory,
            first_hand=rumor.first_hand,
            player_id=rumor.player_id,
            line=rumor.line,
            matter="" if rumor.memory.provenance.is_revised else rumor.matter,
            against=rumor.against,
            chain=[*rumor.chain, {"slug": teller.slug, "name": teller.name}],
            hops=rumor.hops + 1,
            untold=untold if goes_on else {},
            stage=Stage.DUE if goes_on else Stage.SPENT,
            heard_at_turn=None if heard_at is None else heard_at + self.rules.turns_per_hop,
        )


@prepared
def _list_due(adventure_id: UUID, last_id: int, ripe_if_heard_by: int | None) -> QuerySet[Any]:
    """Return the next rumors to look at, each with its world's `watch_list`."""
    due = Q(stage=Stage.DUE)
    if ripe_if_heard_by is not None:
        due |= Q(stage=Stage.AWAITS_TURNS, heard_at_turn__lte=ripe_if_heard_by)
    rumors = Rumor.objects.filter(due, adventure=adventure_id, memory__valid=True, pk__gt=last_id)
    related = ("character__persona", "memory__provenance", "memory__thread", "first_hand")
    rumors = rumors.select_related(*related).annotate(watch_list=F("adventure__world__watch_list"))
    return rumors.order_by("pk")[:RUMORS_READ]


def _store_progress(rumors: list[Rumor]) -> None:
    """Leave alone those that were requeued meanwhile. Neighbours that fared alike share a query."""
    progress = attrgetter("stage", "untold", "promise_id", "heard_at_turn")
    for (stage, untold, promise_id, turn), alike in groupby(rumors, progress):
        tickets = {rumor.pk: rumor.ticket for rumor in alike}
        Rumor.objects.filter(pk__in=tickets, ticket__in=tickets.values()).update(
            stage=stage, untold=untold, promise=promise_id, heard_at_turn=turn
        )


def _find_aware(rumor: Rumor) -> set[int]:
    """Return the minds that have ever had this news, even to forget it."""
    aware = Rumor.objects.filter(seed=rumor.seed).values_list("character__mind", flat=True)
    if turn_id := rumor.first_hand.turn_id:
        witnessed = Memory.objects.filter(turn=turn_id).exclude(origin=Memory.Origin.GLIMPSED)
        aware = aware.union(witnessed.values_list("mind"))
    return set(aware)


def _is_speaker(first_hand: Memory, slug: str, name: str) -> bool:
    """Say whether an observed event is that persona's own doing."""
    names = (name.casefold(), slug.casefold())
    return first_hand.player_id is None and first_hand.speaker.casefold() in names
