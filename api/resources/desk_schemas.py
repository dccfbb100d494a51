"""The request and response serializers of the moderator's desk."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from api.resources.base import Strict
from api.resources.memories import MemorySerializer
from api.resources.mind_base import ReasonSerializer
from memory.models import Memory
from moderation import edits, search
from moderation.inspection import get_slug, name_mind
from moderation.memory_sources import Retelling
from moderation.search import Knower, name_validity
from turns.models import Turn
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH


class HeldMemorySerializer(MemorySerializer):
    """A memory along with whose it is."""

    npc = serializers.SerializerMethodField(help_text="Null for the narrator.")
    audience = serializers.CharField(source="thread.audience", read_only=True)
    validity = serializers.SerializerMethodField(help_text="valid, forgotten, held or withdrawn.")

    class Meta:
        model = Memory
        fields = (*MemorySerializer.Meta.fields, "npc", "audience", "validity")

    def get_npc(self, memory: Memory) -> str | None:
        return get_slug(memory.mind)

    def get_validity(self, memory: Memory) -> str:
        return name_validity(memory)


class RumorSourceSerializer(HeldMemorySerializer):
    hearers = serializers.IntegerField(allow_null=True, help_text="Null if nobody still has it.")

    class Meta:
        model = Memory
        fields = (*HeldMemorySerializer.Meta.fields, "hearers")


class RetellingSerializer(serializers.Serializer):
    memory = HeldMemorySerializer()
    told = serializers.SerializerMethodField(help_text="The hearers' versions, in this shape.")

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_told(self, retelling: Retelling) -> Any:
        return RetellingSerializer(retelling.told, many=True).data


class TraceSerializer(serializers.Serializer):
    memory = HeldMemorySerializer()
    sources = HeldMemorySerializer(many=True, help_text="The memories that it rests on.")
    rumor = RetellingSerializer(many=True, help_text="A tree for each witness.")


class KnowerSerializer(serializers.Serializer):
    npc = serializers.SerializerMethodField(help_text="Null for the narrator.")
    name = serializers.SerializerMethodField()
    count = serializers.IntegerField()
    memories = HeldMemorySerializer(many=True, help_text="The first and the latest.")

    def get_npc(self, knower: Knower) -> str | None:
        return get_slug(knower.mind)

    def get_name(self, knower: Knower) -> str:
        return name_mind(knower.mind)


class RecalledSerializer(serializers.Serializer):
    memory = HeldMemorySerializer()
    score = serializers.FloatField()
    why = serializers.CharField()
    parts = serializers.DictField(child=serializers.FloatField(), help_text="They add up to it.")


class SpokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Turn
        fields = ("id", "conversation", "mode", "speaker", "addressee", "text", "audience", "at")


class PromptLineSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="As it was sent.")
    why = serializers.CharField()
    memory = HeldMemorySerializer(allow_null=True)
    echoed = serializers.BooleanField(help_text="The reply repeats its distinctive words.")


class PromptSectionSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    tokens = serializers.IntegerField()
    lines = PromptLineSerializer(many=True)


class ExplanationSerializer(serializers.Serializer):
    turn = SpokenSerializer()
    prompt = PromptSectionSerializer(many=True, help_text="Empty unless a model wrote the turn.")
    holders = HeldMemorySerializer(many=True, help_text="Each witness's memory of the turn.")


class LineSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    text = serializers.CharField()
    kind = serializers.CharField()
    audience = serializers.CharField(help_text="By name.")
    turns = serializers.ListField(source="turn_ids", child=serializers.IntegerField())
    memory = serializers.IntegerField(source="memory_id", allow_null=True)
    weight = serializers.FloatField(allow_null=True)
    flags = serializers.ListField(child=serializers.CharField())


class RegardSerializer(serializers.Serializer):
    player = serializers.CharField()
    mood = serializers.CharField()
    trust = serializers.FloatField()


class ScratchboardSerializer(serializers.Serializer):
    player = serializers.CharField()
    is_open = serializers.BooleanField()
    lines = LineSerializer(many=True)


class ChoiceSerializer(serializers.Serializer):
    move = serializers.CharField()
    weight = serializers.FloatField()
    why = serializers.CharField()
    thought = LineSerializer(allow_null=True)


class TickDecisionSerializer(serializers.Serializer):
    tick = serializers.IntegerField()
    at = serializers.DateTimeField(help_text="On the character's clock.")
    activity = serializers.CharField()
    spoke = serializers.BooleanField()
    options = ChoiceSerializer(many=True, help_text="The chosen one comes first.")


class InnerLifeSerializer(serializers.Serializer):
    regards = RegardSerializer(many=True)
    shifts = LineSerializer(many=True)
    growth = LineSerializer(many=True)
    goals = LineSerializer(many=True)
    stream = LineSerializer(many=True)
    talks = ScratchboardSerializer(many=True)
    decisions = TickDecisionSerializer(many=True)


class LossSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    mind = serializers.CharField()
    text = serializers.CharField()


class FalloutSerializer(serializers.Serializer):
    rumors = LossSerializer(many=True)
    echoes = LossSerializer(many=True)
    notes = LossSerializer(many=True)
    summaries = LossSerializer(many=True)
    growth = LossSerializer(many=True)
    feelings = serializers.IntegerField()
    thoughts = serializers.IntegerField()


def make_id_field() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=edits.HIGHEST_ID)


def make_list_field(child: serializers.Field, **options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=child, min_length=1, max_length=edits.MOST_MEMORIES, **options
    )


class PlayerQuery(serializers.Serializer):
    player = serializers.CharField(
        required=False, max_length=NAME_LENGTH, help_text="A game's id for them, or a username."
    )


class NpcQuery(PlayerQuery):
    npc = serializers.CharField(required=False, help_text="The narrator, unless given.")


class CharacterQuery(PlayerQuery):
    npc = serializers.CharField()


class TurnsQuery(PlayerQuery):
    search = serializers.CharField(required=False, max_length=search.SEARCH_LENGTH)


class TimelineQuery(NpcQuery, TurnsQuery):
    origin = serializers.ChoiceField(Memory.Origin.choices, required=False)
    validity = serializers.ChoiceField(search.Validity.choices, required=False)
    min_importance = serializers.FloatField(required=False, min_value=0, max_value=1)
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)
    pinned = serializers.BooleanField(default=False, help_text="Only those that are.")


class NotesQuery(CharacterQuery):
    group = serializers.CharField(required=False, help_text="Its notes and profiles instead.")
    forgotten = serializers.BooleanField(default=False, help_text="List these instead.")


class KnowersQuery(serializers.Serializer):
    search = serializers.CharField(max_length=search.SEARCH_LENGTH)


class TrialQuery(NpcQuery):
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)


class SelectionSerializer(Strict):
    memories = make_list_field(make_id_field())


class MarkingSerializer(SelectionSerializer, ReasonSerializer):
    mark = serializers.ChoiceField(edits.Mark.choices)


class RewordingSerializer(Strict):
    id = make_id_field()
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)


class CorrectionsSerializer(ReasonSerializer):
    memories = make_list_field(RewordingSerializer())


class PlantingSerializer(ReasonSerializer, PlayerQuery):
    npcs = make_list_field(serializers.CharField(allow_null=True), help_text="Null: the narrator.")
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)
    pinned = serializers.BooleanField(default=False)
