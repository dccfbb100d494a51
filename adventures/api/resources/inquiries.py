"""What the desk's routes are sent. `findings` has what they answer."""

from typing import Any

from rest_framework import serializers

from adventures.api.resources.base import Strict
from adventures.api.resources.minds import ReasonSerializer
from adventures.moderation import search, tending
from memory.models import Memory
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH


def make_id_field() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=tending.HIGHEST_ID)


def make_list_field(child: serializers.Field, **options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=child, min_length=1, max_length=tending.MOST_MEMORIES, **options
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
    mark = serializers.ChoiceField(tending.Mark.choices)


class RewordingSerializer(Strict):
    id = make_id_field()
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)


class CorrectionsSerializer(ReasonSerializer):
    memories = make_list_field(RewordingSerializer())


class PlantingSerializer(ReasonSerializer, PlayerQuery):
    npcs = make_list_field(serializers.CharField(allow_null=True), help_text="Null: the narrator.")
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)
    pinned = serializers.BooleanField(default=False)
