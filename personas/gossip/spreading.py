"""Carrying an adventure's rumors along their links, a hop at a time."""

import time
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from memory import bank
from memory.models import Memory
from personas import cast
from personas.gossip import retelling
from personas.gossip.exchanges import find_promise
from personas.gossip.links import get_links, read_chances
from personas.gossip.news import asks_to_forget, is_news
from personas.gossip.rolls import choose_hearers
from personas.models import Character, Grapevine, Link, Persona, Rumor
from turns import jobs
from turns.audience import EVERYONE
from turns.errors import ReplyInProgress
from turns.models import Turn
from turns.prepared import prepared
from turns.provenance import Citation

# After this long the job goes to the back of the queue, so that a long backlog starves nobody.
TURN_SECONDS = 0.5
# A reply that is stored wakes the job. This is for one that fails.
REPLY_PATIENCE = timedelta(seconds=1)

Stage = Rumor.Stage


def spread_some(adventure_id: UUID) -> timedelta | None:
    """Pass on what is due, and return how long to wait before looking again, if at all."""
    round_ = _Round(adventure_id)
    deadline = time.monotonic() + TURN_SECONDS
    wait, last_id = None, 0
    # Oldest first, so that news reaches each hearer by its shortest way.
    while rumor := round_.find_next(last_id):
        if last_id and time.monotonic() > deadline:
            return jobs.AT_ONCE
        try:
            round_.pass_on(rumor)
        except ReplyInProgress:
            wait, deadline = REPLY_PATIENCE, time.monotonic() + TURN_SECONDS
        last_id = rumor.pk
    return wait


class _Round:
    """One run of the job, under the world's settings as they were when it began."""

    def __init__(self, adventure_id: UUID) -> None:
        self.adventure_id = adventure_id
        self.rules = Grapevine.objects.filter(world__adventures=adventure_id).first() or Grapevine()
        self.is_slowed = self.rules.pace == Grapevine.Pace.TURNS

    @cached_property
    def turns_taken(self) -> int:
        return self._get_actions().count()

    def find_next(self, last_id: int) -> Rumor | None:
        ripe_if_heard_by = self.turns_taken - self.rules.turns_per_hop if self.is_slowed else None
        return next(iter(_find_due(self.adventure_id, last_id, ripe_if_heard_by)), None)

    def pass_on(self, rumor: Rumor) -> None:
        """Tell whoever may hear it now, and note what the rest wait for."""
        teller = rumor.character.persona
        if rumor.hops >= self.rules.max_hops or not _is_worth_telling(rumor):
            _settle(rumor, Stage.SPENT, untold={})
            return
        if self.is_slowed:
            heard_at = rumor.heard_at_turn = self._find_turn_heard(rumor)
            if self.turns_taken < heard_at + self.rules.turns_per_hop:
                _settle(rumor, Stage.AWAITS_TURNS, heard_at_turn=heard_at)
                return

        promise = find_promise(rumor.character, rumor.memory)
        restraint = teller.discretion if promise else 0
        leaking = choose_hearers(rumor.seed, teller.slug, rumor.untold, restraint=restraint)
        hearers = self._find_unaware(rumor, leaking)
        at_hand = [hearer for hearer in hearers if self._can_talk(rumor.character, hearer)]
        if at_hand and not self._tell(rumor, at_hand):
            return  # Its source has just changed, and whatever restores it wakes the job.

        hushed = rumor.untold.keys() - leaking.keys()
        away = {hearer.persona.slug for hearer in hearers if hearer not in at_hand}
        stage = Stage.AWAITS_MEETING if away else Stage.HUSHED if hushed else Stage.SPENT
        untold = {slug: rumor.untold[slug] for slug in hushed | away}
        _settle(rumor, stage, untold=untold, promise=promise)

    def _get_actions(self) -> QuerySet[Turn]:
        return Turn.objects.filter(
            conversation__adventure=self.adventure_id, active=True, mode__in=Turn.ACTION_MODES
        )

    def _find_turn_heard(self, rumor: Rumor) -> int:
        if rumor.heard_at_turn is not None:
            return rumor.heard_at_turn
        if turn_id := rumor.memory.turn_id:
            return self._get_actions().filter(pk__lte=turn_id).count()
        return self.turns_taken

    def _find_unaware(self, rumor: Rumor, slugs: Collection[str]) -> list[Character]:
        """Return those still linked who have never had the news, even to forget it."""
        links = _find_links(self.adventure_id, rumor.character.persona_id, slugs)
        personas = [link.hearer for link in links if not _is_speaker(link.hearer, rumor.first_hand)]
        linked = cast.bring_to_life(self.adventure_id, personas)
        aware = set(_list_holders(rumor.seed, [character.pk for character in linked]))
        if turn_id := rumor.first_hand.turn_id:
            aware.update(_list_witnesses(turn_id))
        return [character for character in linked if character.mind_id not in aware]

    def _can_talk(self, teller: Character, hearer: Character) -> bool:
        if self.rules.pace != Grapevine.Pace.MEETING or not teller.place:
            return True
        return bool(cast.find_present([hearer], teller.place))

    def _tell(self, rumor: Rumor, hearers: list[Character]) -> bool:
        """Give each hearer the rumor. Return False if its source changed meanwhile."""
        teller, held = rumor.character.persona, rumor.memory
        text = _word(rumor)
        chances = read_chances(self.adventure_id, hearers)
        heard_at = rumor.heard_at_turn if self.is_slowed else None
        for hearer in hearers:
            untold = choose_hearers(rumor.seed, hearer.persona.slug, chances[hearer.persona_id])
            goes_on = untold and rumor.hops + 1 < self.rules.max_hops
            with transaction.atomic():
                memory = bank.plant(
                    hearer.mind,
                    EVERYONE if self.rules.crosses_players else held.thread.audience,
                    text,
                    citing=[Citation(held.provenance_id, held.provenance.revision)],
                    origin=Memory.Origin.RUMOR,
                    speaker=teller.name,
                    secret=held.secret,
                    place=hearer.place,
                )
                if memory is None:
                    return False
                Rumor.objects.create(
                    adventure_id=self.adventure_id,
                    seed=rumor.seed,
                    character=hearer,
                    memory=memory,
                    first_hand=rumor.first_hand,
                    player_id=rumor.player_id,
                    line=rumor.line,
                    chain=[*rumor.chain, {"slug": teller.slug, "name": teller.name}],
                    hops=rumor.hops + 1,
                    untold=untold if goes_on else {},
                    stage=Stage.DUE if goes_on else Stage.SPENT,
                    heard_at_turn=None if heard_at is None else heard_at + self.rules.turns_per_hop,
                )
        return True


@prepared
def _find_due(adventure_id: UUID, last_id: int, ripe_if_heard_by: int | None) -> QuerySet[Rumor]:
    due = Q(stage=Stage.DUE)
    if ripe_if_heard_by is not None:
        due |= Q(stage=Stage.AWAITS_TURNS, heard_at_turn__lte=ripe_if_heard_by)
    rumors = Rumor.objects.filter(due, adventure=adventure_id, memory__valid=True, pk__gt=last_id)
    related = ("character__persona", "memory__provenance", "memory__thread", "first_hand")
    return rumors.select_related(*related).order_by("pk")[:1]


@prepared
def _find_links(adventure_id: UUID, teller_id: int, slugs: Collection[str]) -> QuerySet[Link]:
    links = get_links(adventure_id).filter(teller=teller_id, hearer__slug__in=slugs)
    return links.select_related("hearer")


@prepared
def _list_holders(seed: UUID, character_ids: list[int]) -> QuerySet[Rumor, int]:
    holders = Rumor.objects.filter(seed=seed, character__in=character_ids)
    return holders.values_list("character__mind", flat=True)


@prepared
def _list_witnesses(turn_id: int) -> QuerySet[Memory, int]:
    witnessed = Memory.objects.filter(turn=turn_id).exclude(origin=Memory.Origin.GLIMPSED)
    return witnessed.values_list("mind", flat=True)


def _word(rumor: Rumor) -> str:
    teller, held = rumor.character.persona, rumor.memory
    # Once a person has corrected a rumor, its first-hand words are no longer what the teller knows.
    source = held if held.provenance.revision > 1 else rumor.first_hand
    plain = retelling.word_plainly(source)
    account = held.text if rumor.hops else plain
    return retelling.retell(rumor.adventure_id, teller, account, first_hand=source) or plain


def _is_worth_telling(rumor: Rumor) -> bool:
    """Judge a turn as it now reads, and knowing whom it greets."""
    held = rumor.memory
    names = [held.addressee, rumor.character.persona.name]
    return not held.turn_id or (is_news(held.text, names) and not asks_to_forget(held.text))


def _is_speaker(persona: Persona, first_hand: Memory) -> bool:
    """Say whether an observed event is this persona's own doing."""
    names = (persona.name.casefold(), persona.slug.casefold())
    return first_hand.player_id is None and first_hand.speaker.casefold() in names


def _settle(rumor: Rumor, stage: Stage, **changes: Any) -> None:
    Rumor.objects.filter(pk=rumor.pk, ticket=rumor.ticket).update(stage=stage, **changes)
