"""Record the beliefs that match a trigger, and notice when one must be looked at again.

Nothing here changes the state. That is left to `settling`, which takes the story's lock in a
transaction of its own, so that gossip and chats never wait for the story.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from adventures.models import Adventure, Firing, Step, Trigger
from adventures.state import private
from adventures.triggers import settling
from adventures.triggers.convictions import Conviction, read_convictions
from adventures.triggers.matching import TriggerIndex
from adventures.world_questions import fill_answers
from personas.beliefs.selectors import Belief
from turns import jobs, players, provenance
from turns.audience import EVERYONE, PLAYER_PREFIX
from turns.database import in_batches
from turns.models import Conversation, Player, Provenance, Turn
from turns.prepared import prepared

SETTLE = "triggers"

_IDENTITY = ("slug", "memory_id", "belief", "audience")


def follow_beliefs(adventure_id: UUID, read: Callable[[], Sequence[Belief]]) -> None:
    """Store a firing for each match. A world with no triggers pays one query."""
    if not (triggers := _list_triggers(adventure_id)):
        return
    _take_back_unfounded(read())
    index = TriggerIndex(triggers)
    matches = [(each, found) for each in read_convictions(read()) if (found := index.find(each))]
    if drafts := _draft_new(adventure_id, matches) if matches else []:
        Provenance.objects.bulk_create(firing.provenance for firing, _ in drafts)
        provenance.cite((f.provenance, each) for f, cause in drafts for each in cause.citations)
        Firing.objects.bulk_create(firing for firing, _ in drafts)
        unsettle(Firing.objects.filter(adventure=adventure_id, unsettled=True))


def follow_standing(provenance_ids: Collection[int]) -> None:
    for batch in in_batches(provenance_ids):
        unsettle(Firing.objects.filter(provenance__in=batch))


def follow_path(story: Conversation, turns: Sequence[Turn]) -> None:
    """A firing lies at the last turn that it can, and what it requires may have come or gone."""
    since = Q(turn__gte=min(turn.pk for turn in turns)) | Q(step__turn__in=turns)
    unsettle(Firing.objects.filter(since | ~Q(requires={}), adventure=story.adventure_id))


def follow_step(step: Step) -> None:
    """Look again at the firings that wait for the state to change."""
    waiting = Firing.objects.filter(provenance.COUNTS, adventure=step.adventure_id, stands=False)
    fired = Firing.objects.filter(
        Q(audience=OuterRef("audience")) | Q(audience=EVERYONE),
        adventure=step.adventure_id,
        slug=OuterRef("slug"),
        stands=True,
    )
    unsettle(waiting.exclude(requires={}).exclude(Exists(fired)))


def hand_over(leaver: Player, heir: Player) -> None:
    """Move public firings to another sheet, as their beliefs outlast the player who leaves."""
    if Firing.objects.filter(player=leaver, audience=EVERYONE).update(player=heir):
        unsettle(Firing.objects.filter(player=heir, audience=EVERYONE))


def resume(copy: Adventure) -> None:
    """Fire again in a fork or an import whatever stands there, so that games are told of it."""
    firings = Firing.objects.filter(adventure=copy)
    if firings.update(stands=False):
        unsettle(firings)


def unsettle(firings: QuerySet[Firing]) -> None:
    """Settle these as soon as the transaction commits. The job is for a process that dies first."""
    for adventure_id in sorted(set(firings.values_list("adventure", flat=True))):
        firings.filter(adventure=adventure_id).update(unsettled=True)
        jobs.enqueue(adventure_id, SETTLE, adventure_id)
        transaction.on_commit(partial(settling.settle, adventure_id), robust=True)


@prepared
def _list_triggers(adventure_id: UUID) -> QuerySet[Trigger]:
    return Trigger.objects.filter(world__adventures=adventure_id, enabled=True).order_by("pk")


def _take_back_unfounded(beliefs: Sequence[Belief]) -> None:
    """A firing can't cite an absence, such as that of an undone insult, so a redo ends it here."""
    for batch in in_batches([each for each in beliefs if each.never_believed]):
        never = {(each.memory_id, each.text, each.audience) for each in batch}
        stored = Firing.objects.filter(provenance.COUNTS, memory__in=[b.memory_id for b in batch])
        columns = ("provenance", "memory", "belief", "audience", "memory__thread__audience")
        if unfounded := [
            pk
            for pk, memory_id, text, audience, held_for in stored.values_list(*columns)
            if (memory_id, text, audience if held_for == EVERYONE else held_for) in never
        ]:
            provenance.set_forgotten(unfounded, True)


def _draft_new(
    adventure_id: UUID, matches: Sequence[tuple[Conviction, list[Trigger]]]
) -> list[tuple[Firing, Conviction]]:
    """Return the firings that aren't stored yet, with their sources locked.

    A belief is announced again whenever something that bears on it changes.
    """
    adventure = Adventure.objects.get(pk=adventure_id)
    readers = players.get_story_players(adventure_id)
    list_players = cache(partial(_list_players, adventure))
    current = provenance.lock_sources({c for each, _ in matches for c in each.citations})
    drafts = {
        attrgetter(*_IDENTITY)(firing): (firing, conviction)
        for conviction, found in matches
        if current.issuperset(conviction.citations)
        for player in list_players(conviction.audience, conviction.first_hand.turn_id)
        for firing in _draft_firings(adventure, conviction, found, player, readers)
    }
    stored = Firing.objects.filter(provenance.COUNTS, memory__in=[c.memory for c, _ in matches])
    known = set(stored.values_list(*_IDENTITY))
    return [draft for identity, draft in drafts.items() if identity not in known]


def _list_players(adventure: Adventure, audience: str, turn_id: int | None) -> list[Player]:
    """Return whose sheet a belief is about: the player of its turn, if that has one."""
    everyone = adventure.players.order_by("pk")
    if audience.startswith(PLAYER_PREFIX):
        return list(everyone.filter(pk=int(audience.removeprefix(PLAYER_PREFIX))))
    teller = list(everyone.filter(turns=turn_id or 0))
    if audience != EVERYONE:
        members = list(players.get_members(audience))
        return [each for each in teller if each in members] or members
    return teller or list(everyone.filter(user=adventure.owner_id)) or list(everyone[:1])


def _draft_firings(
    adventure: Adventure,
    conviction: Conviction,
    triggers: Sequence[Trigger],
    player: Player,
    readers: list[Player],
) -> Iterator[Firing]:
    is_public = conviction.audience == EVERYONE
    for trigger in triggers:
        yield Firing(
            adventure=adventure,
            provenance=Provenance(adventure=adventure),
            audience=EVERYONE if is_public else player.audience,
            player=player,
            turn_id=adventure.story.head_id,
            source_id=conviction.first_hand.turn_id,
            memory=conviction.memory,
            npc=conviction.npc,
            belief=conviction.text,
            chain=list(conviction.chain),
            secret=conviction.secret,
            slug=trigger.slug,
            title=trigger.title,
            text=fill_answers(trigger.text, adventure.answers),
            requires=trigger.requires,
            state=trigger.state if is_public else _keep_unseen(trigger.state, player, readers),
            reads_private=not is_public or readers == [player],
        )


def _keep_unseen(effects: dict[str, Any], player: Player, readers: list[Player]) -> dict[str, Any]:
    """Return those of a secret's effects that no other player can see.

    Quests and fields can be changed for one player alone. The narrator, whom all of a story's
    players read, knows the location and each of their sheets.
    """
    if readers == [player]:
        return effects
    if player in readers:
        return {part: each for part, each in effects.items() if part in private.SECTIONS}
    return {part: each for part, each in effects.items() if part != "location"}
