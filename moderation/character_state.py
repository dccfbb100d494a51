"""Read a character's mood, trust, goals, thoughts and decisions, without changing them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, UTC, datetime
from typing import Any

from django.db.models import Max, Q, QuerySet, Sum, Window
from django.db.models.functions import RowNumber

from moderation.inspection import Inspection
from moderation.memory_sources import find_first_turn
from moderation.notes_and_summaries import Line, find_cited_turns, list_flags
from personas import temperament
from personas.executive.goals import get_open_goals
from personas.executive.tick_context import STILL_COUNTS
from personas.feelings import MOOD_SHIFTS, add_up_mood
from personas.models import Character, Executive, Feeling, Goal, Growth, Thought
from turns.audience import EVERYONE, for_player
from turns.models import Player
from turns.players import get_audiences
from turns.provenance import COUNTS

# Of each kind. Naming a player reaches whatever is theirs beyond it.
MOST_ROWS = 40
GONE = "A thought that has since gone."


@dataclass(frozen=True)
class Regard:
    """How the character feels when alone with one player."""

    player: str
    mood: str
    trust: float


@dataclass(frozen=True)
class Scratchboard:
    player: str
    is_open: bool
    lines: list[Line]


@dataclass(frozen=True)
class Choice:
    move: str
    weight: float
    why: str
    thought: Line | None


@dataclass(frozen=True)
class Decision:
    tick: int
    at: datetime
    activity: str
    spoke: bool
    # The chosen one comes first.
    options: list[Choice]


@dataclass(frozen=True)
class CharacterState:
    regards: list[Regard]
    shifts: list[Line]
    growth: list[Line]
    goals: list[Line]
    stream: list[Line]
    talks: list[Scratchboard]
    decisions: list[Decision]


def read_character_state(
    inspection: Inspection, character: Character, player: Player | None = None
) -> CharacterState:
    """Return the latest of each kind, for every audience or only for those of one player."""
    reader = _Reader(inspection, character, player)
    return CharacterState(
        reader.read_regards(),
        reader.read_shifts(),
        reader.read_growth(),
        reader.read_goals(),
        reader.read_stream(),
        reader.read_talks(),
        reader.read_decisions(),
    )


class _Reader:
    def __init__(self, inspection: Inspection, character: Character, player: Player | None) -> None:
        self.inspection, self.character = inspection, character
        self.now = character.read_clock()
        self.audiences = get_audiences(player) if player else None
        self.of_player = Q(player=player) if player else Q()
        self.feelings = Feeling.objects.filter(COUNTS, self._within(), character=character)
        self.thoughts = _with_memories(
            Thought.objects.filter(STILL_COUNTS, inspection.viewer.reads(), character=character)
        )

    def read_regards(self) -> list[Regard]:
        trust: dict[int, float] = defaultdict(float)
        sums = self.feelings.filter(self.of_player).values_list("player", "audience")
        for player_id, audience, total, _ in sums.annotate(
            Sum("trust_shift"), latest=Max("pk")
        ).order_by("-latest"):
            if player_id and audience in (EVERYONE, for_player(player_id)):
                trust[player_id] += total
        shown = {for_player(pk): total for pk, total in list(trust.items())[:MOST_ROWS]}
        moody = self.feelings.filter(heeded=True).exclude(mood="", cheer=0, trust_shift=0)
        newest = Window(RowNumber(), partition_by="audience", order_by="-pk")
        moody = moody.filter(audience__in=[EVERYONE, *shown]).annotate(place=newest)
        latest = list(moody.filter(place__lte=MOOD_SHIFTS).order_by("pk"))

        def name_mood(audience: str) -> str:
            felt = [each for each in latest if each.audience in (EVERYONE, audience)]
            return add_up_mood((e.mood, e.spirits, e.cheer) for e in felt[-MOOD_SHIFTS:])[0]

        name = self.inspection.name_audience
        return [
            Regard(name(audience), name_mood(audience), round(temperament.clamp(total), 4))
            for audience, total in shown.items()
        ] or [Regard(name(EVERYONE), name_mood(EVERYONE), 0)]

    def read_shifts(self) -> list[Line]:
        shifts = list(
            self.feelings.filter(self.of_player | Q(player=None))
            .exclude(felt=0, cheer=0)
            .select_related("toward__persona", "memory")
            .order_by("-pk")[:MOST_ROWS]
        )
        cited = find_cited_turns(shift.provenance_id for shift in shifts)
        name = self.inspection.name_audience
        return [
            Line(
                shift.pk,
                self._describe_shift(shift),
                name(for_player(shift.player_id)) if shift.player_id else str(shift.toward or ""),
                name(shift.audience),
                cited[shift.provenance_id],
                shift.memory_id,
                flags=list_flags(hearsay=bool(shift.matter), unheeded=not shift.heeded),
            )
            for shift in shifts
        ]

    def read_growth(self) -> list[Line]:
        growth = Growth.objects.filter(
            COUNTS, self._within("thread__audience"), thread__mind=self.character.mind_id
        )
        latest = list(growth.exclude(text="").select_related("thread").order_by("-pk")[:MOST_ROWS])
        cited = find_cited_turns(each.provenance_id for each in latest)
        name = self.inspection.name_audience
        return [
            Line(each.pk, each.text, "", name(each.thread.audience), cited[each.provenance_id])
            for each in latest
        ]

    def read_goals(self) -> list[Line]:
        goals = _with_memories(get_open_goals(self.character.pk).filter(self._within()))
        return [
            replace(self._describe(goal, goal.activity), weight=goal.priority, flags=[goal.status])
            for goal in goals[:MOST_ROWS]
        ]

    def read_stream(self) -> list[Line]:
        stream = self.thoughts.filter(self._within(), talk=None)
        return self._weigh(stream.order_by("-pk")[:MOST_ROWS])

    def read_talks(self) -> list[Scratchboard]:
        talks = list(self.character.talks.filter(self.of_player).order_by("-heard_at")[:MOST_ROWS])
        boards = defaultdict(list)
        for thought in self.thoughts.filter(talk__in=talks):
            boards[thought.talk_id].append(thought)
        name = self.inspection.name_audience
        return [
            Scratchboard(
                name(for_player(talk.player_id)), talk.is_open, self._weigh(boards[talk.pk])
            )
            for talk in talks
        ]

    def read_decisions(self) -> list[Decision]:
        executive = Executive.objects.filter(character=self.character).first()
        decisions = executive.decisions if executive else []
        ids = {option["thought_id"] for each in decisions for option in each["options"]} - {None}
        thoughts = {line.id: line for line in self._weigh(self.thoughts.filter(pk__in=ids))}

        def read_choice(option: dict[str, Any]) -> Choice:
            thought = thoughts.get(option["thought_id"])
            why = GONE if option["thought_id"] and not thought else option["why"]
            return Choice(option["move"], option["weight"], why, thought)

        return [
            Decision(
                each["tick"],
                _read_time(each["at"]),
                each["activity"],
                each["spoke"],
                [read_choice(option) for option in each["options"]],
            )
            for each in decisions
        ]

    def _describe_shift(self, shift: Feeling) -> str:
        text = f"Trust {shift.trust_shift:+.2f}"
        if shift.mood or shift.cheer:
            lifted = "spirits up" if shift.cheer > 0 else "spirits down"
            text += f", now {shift.mood}" if shift.mood else f", {lifted}"
        if cause := shift.memory:
            text += f": {self.inspection.reveal(cause.gist or cause.text, secret=cause.secret)}"
        return text

    def _within(self, field: str = "audience") -> Q:
        readable = self.inspection.viewer.reads(field)
        return readable & Q((f"{field}__in", self.audiences)) if self.audiences else readable

    def _weigh(self, thoughts: Sequence[Thought] | QuerySet[Thought]) -> list[Line]:
        lines = [
            replace(
                self._describe(thought, thought.get_kind_display()),
                weight=round(thought.weigh(self.now), 4),
                flags=list_flags(said=thought.spent),
            )
            for thought in thoughts
        ]
        return sorted(lines, key=lambda line: -(line.weight or 0))

    def _describe(self, musing: Thought | Goal, kind: str) -> Line:
        memory = musing.memory
        text = memory.text if memory else musing.text or getattr(musing, "subject", "")
        turn_id = find_first_turn(memory) if memory else None
        return Line(
            musing.pk,
            self.inspection.reveal(text, secret=musing.secret or bool(memory and memory.secret)),
            kind,
            self.inspection.name_audience(musing.audience),
            [turn_id] if turn_id else [],
            musing.memory_id,
        )


def _with_memories(musings: QuerySet[Any]) -> QuerySet[Any]:
    return musings.select_related("memory__rumor__first_hand")


def _read_time(seconds: float) -> datetime:
    # A game may have put the character's clock on beyond any date.
    last_day = datetime(MAXYEAR, 1, 1, tzinfo=UTC)
    return datetime.fromtimestamp(min(seconds, last_day.timestamp()), UTC)
