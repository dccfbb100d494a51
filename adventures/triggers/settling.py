"""Work out which firings stand, and bring the state and the record for games in line.

A firing stands if its belief counts, the state met its conditions just before it, and the trigger
hadn't fired earlier for its audience. That depends only on what counts now, so undo, redo,
forgetting and forks all come out as a replay would.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from adventures.models import Adventure, Firing, Step, TriggerEvent
from adventures.models.state import BEFORE_THE_STORY
from adventures.state import selectors
from adventures.state.patches import list_effects, meets
from adventures.state.replay import replay_after
from adventures.state.values import State
from turns import events, log
from turns.audience import EVERYONE, for_player
from turns.database import atomic_with_retry, in_batches
from turns.models import Turn
from turns.provenance import COUNTS

MOST_AUDIENCES = 500

# A trigger's slug, and an audience.
Fired = tuple[str, str]


def settle(adventure_id: UUID) -> None:
    if Firing.objects.filter(adventure=adventure_id, unsettled=True).exists():
        _settle(adventure_id)


@atomic_with_retry
def _settle(adventure_id: UUID) -> None:
    if adventure := Adventure.objects.filter(pk=adventure_id).first():
        _Settlement(adventure).run()


class _Settlement:
    def __init__(self, adventure: Adventure) -> None:
        self.adventure = adventure
        self.story = log.lock(adventure.story_id)
        self.standing: dict[Fired, Firing] = {}
        # By the firing's id.
        self.steps: dict[int, Step] = {}
        self.states: dict[object, State] = {}

    def run(self) -> None:
        scope = self._take_unsettled()
        firings = self._load(scope)
        stood = {(each.slug, each.audience): each for each in firings if each.stands}
        self._play(firings)
        # One that fell may have kept another from firing at some turn since.
        has_fallen = any(not each.stands for each in stood.values())
        while has_fallen and self._move_to_missed_chance(firings):
            self._play(firings := self._load(scope))
        self._fire_waiting(firings)
        TriggerEvent.objects.bulk_create(list_events(stood, self.standing))

    def _take_unsettled(self) -> QuerySet[Firing]:
        """Return the firings to look at. One player's secrets don't bear on another's."""
        firings = Firing.objects.filter(adventure=self.adventure)
        unsettled = dict(firings.filter(unsettled=True).values_list("pk", "audience"))
        for batch in in_batches(unsettled):
            firings.filter(pk__in=batch).update(unsettled=False)
        audiences = set(unsettled.values())
        if EVERYONE in audiences or len(audiences) > MOST_AUDIENCES:
            return firings
        return firings.filter(audience__in=[EVERYONE, *audiences])

    def _load(self, firings: QuerySet[Firing]) -> list[Firing]:
        """Return them in the order of play, each with the turn at which it lies."""
        places = self._get_places(OuterRef("audience")).filter(pk__lte=OuterRef("turn"))
        found = firings.filter(COUNTS | Q(stands=True) | Q(step__active=True))
        found = found.annotate(  # type: ignore[no-redef]
            place_id=Subquery(places.values("pk")[:1]),
            depth=Coalesce(Subquery(places.values("depth")[:1]), BEFORE_THE_STORY),
        )
        rows = list(found.select_related("provenance", "step"))
        self.steps = {each.pk: each.step for each in rows if hasattr(each, "step")}
        order = {pk: step.pk for pk, step in self.steps.items()}
        return sorted(rows, key=lambda each: (each.depth, order.get(each.pk, math.inf), each.pk))

    def _get_places(self, audience: str | OuterRef) -> QuerySet[Turn]:
        """Return, newest first, the turns that are on the page of everyone in an audience."""
        is_shown = Q(audience=EVERYONE) | Q(audience=audience) | Q(mode=Turn.Mode.WHISPER)
        told = log.get_path(self.story).exclude(mode__in=Turn.OOC_MODES)
        return told.filter(is_shown).exclude(text="").order_by("-depth")

    def _play(self, firings: Sequence[Firing]) -> None:
        self.standing.clear()
        for firing in firings:
            if (step := self.steps.get(firing.pk)) and step.turn_id != firing.place_id:
                self._lift_step(firing)
        for firing in firings:
            self._set(firing, stands=self._may_stand(firing) and self._was_due(firing))

    def _move_to_missed_chance(self, firings: Sequence[Firing]) -> bool:
        """Move the waiting firing whose conditions were met first to that turn, if there is one."""
        waiting = {
            (f.slug, f.audience, f.player_id): f for f in firings[::-1] if self._may_stand(f)
        }
        chances = {turn_id: f for f in waiting.values() if (turn_id := self._find_chance(f))}
        if chances:
            firing = chances[min(chances)]
            Firing.objects.filter(pk=firing.pk).update(turn=min(chances))
            Step.objects.filter(firing=firing).delete()
        return bool(chances)

    def _find_chance(self, firing: Firing) -> int | None:
        later = selectors.list_later_layers(self.adventure, firing.player_id, firing.depth)
        for turn_id, state, private in later:
            seen = private.lay_over(state) if firing.reads_private else state
            if turn_id > (firing.turn_id or 0) and meets(seen, firing.requires):
                return turn_id
        return None

    def _fire_waiting(self, firings: Sequence[Firing]) -> None:
        """Fire at the story's end those whose conditions are met by now. One may free another."""
        while due := next(filter(self._is_due_now, firings), None):
            if step := self.steps.pop(due.pk, None):
                step.delete()
            end = self._get_places(due.audience).values_list("pk", "depth").first()
            due.place_id, due.depth = end or (None, BEFORE_THE_STORY)
            Firing.objects.filter(pk=due.pk).update(turn=self.story.head_id)
            self._set(due, stands=True)

    def _may_stand(self, firing: Firing) -> bool:
        earlier = {(firing.slug, firing.audience), (firing.slug, EVERYONE)}
        return firing.provenance.counts and earlier.isdisjoint(self.standing)

    def _was_due(self, firing: Firing) -> bool:
        step = self.steps.get(firing.pk)
        moment = selectors.Moment(firing.depth, step.pk if step else None)
        return not firing.requires or meets(self._read_state(firing, moment), firing.requires)

    def _is_due_now(self, firing: Firing) -> bool:
        return self._may_stand(firing) and meets(self._read_state(firing, None), firing.requires)

    def _read_state(self, firing: Firing, before: selectors.Moment | None) -> State:
        key = (firing.player_id, firing.reads_private, before)
        if key not in self.states:
            state, private = selectors.get_layers(self.adventure, firing.player_id, before)
            self.states[key] = private.lay_over(state) if firing.reads_private else state
        return self.states[key]

    def _set(self, firing: Firing, *, stands: bool) -> None:
        if stands != firing.stands:
            firing.stands = stands
            Firing.objects.filter(pk=firing.pk).update(stands=stands)
        if not stands:
            self._lift_step(firing)
            return
        changes = list_effects(firing.state)
        if (firing.slug, for_player(firing.player_id)) in self.standing:
            # What it added to this player's sheet in private isn't added again in public.
            changes = [change for change in changes if not change.relative]
        self.standing[firing.slug, firing.audience] = firing
        self._place_step(firing, [each.model_dump(exclude_defaults=True) for each in changes])

    def _place_step(self, firing: Firing, changes: list[dict[str, object]]) -> None:
        step = self.steps.get(firing.pk)
        if step and step.active and step.changes == changes:
            return
        step = self.steps[firing.pk] = step or Step(adventure=self.adventure, manual=True)
        step.firing_id, step.player_id, step.audience = firing.pk, firing.player_id, firing.audience
        step.turn_id, step.depth = firing.place_id, firing.depth
        step.active, step.changes = True, changes
        step.save()
        self._follow(firing, step)

    def _lift_step(self, firing: Firing) -> None:
        """Stop a step from counting. It keeps its place in the order, for a redo."""
        if (step := self.steps.get(firing.pk)) and step.active:
            step.active = False
            step.save(update_fields=["active"])
            self._follow(firing, step)

    def _follow(self, firing: Firing, step: Step) -> None:
        """Replay the state, and tell only the pages that may know to read its turns again."""
        replay_after(self.adventure, step)
        self.states.clear()
        in_chat = Q(pk=firing.source_id) & ~Q(conversation=self.story)
        turns = Turn.objects.filter(Q(pk=step.turn_id) | in_chat, active=True)
        for pk, conversation_id in turns.values_list("pk", "conversation"):
            event = {"type": "changed", "conversation": conversation_id, "turn_id": pk}
            publish = partial(events.publish, self.adventure.pk, firing.audience, event)
            transaction.on_commit(publish, robust=True)


def list_events(stood: dict[Fired, Firing], stand: dict[Fired, Firing]) -> Iterator[TriggerEvent]:
    """Yield an event for each change, for those whom it changes anything for."""
    current = dict(stood)
    risen = [(key, firing, False) for key, firing in stand.items() if key not in stood]
    fallen = [(key, firing, True) for key, firing in stood.items() if key not in stand]
    # One that passes from a player's secret to the open, or back, never stopped for that player.
    for (slug, audience), firing, undone in risen + fallen:
        current.pop((slug, audience), None)
        if (slug, EVERYONE) not in current:
            is_public = audience == EVERYONE
            others = (each for each in current.values() if each.slug == slug)
            yield TriggerEvent(
                adventure_id=firing.adventure_id,
                firing=firing,
                slug=slug,
                undone=undone,
                audience=audience,
                player_id=None if is_public else firing.player_id,
                unaffected=[each.player_id for each in others] if is_public else [],
            )
        if not undone:
            current[slug, audience] = firing
