"""An adventure's characters as a player may know them. Nothing here is secret."""

from functools import cached_property

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access, newcomers
from adventures.backdrops import choose_backdrop, locate_backdrops
from adventures.models import Adventure
from adventures.play.scenes import list_places, read_scene
from adventures.state.selectors import get_place
from api.resources.base import Resource, Strict
from memory.scope import Scope
from personas.cast import get_character, is_same_place
from personas.feelings import read_cast_entries, read_cast_reasons
from personas.growth import list_growth
from personas.models import Growth, Profile
from turns.models import Player


class TrustReasonSerializer(serializers.Serializer):
    text = serializers.CharField()
    trust_shift = serializers.FloatField()
    is_hearsay = serializers.BooleanField()


class CastMemberSerializer(serializers.Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    archetype = serializers.CharField()
    portrait = serializers.CharField(allow_null=True, help_text="The path of a picture.")
    backdrop = serializers.CharField(allow_null=True, help_text="That of where they are.")
    mood = serializers.CharField()
    trust = serializers.CharField(help_text='In words, such as "trusts you".')
    reasons = TrustReasonSerializer(many=True, help_text="What has moved that trust most.")
    place = serializers.CharField(help_text="Empty for one who is in every scene.")
    here = serializers.BooleanField()
    locked = serializers.BooleanField()


class OwnPlayerSerializer(serializers.ModelSerializer):
    class Meta:
        model = Player
        fields = Profile.FIELDS


class SceneSerializer(serializers.Serializer):
    place = serializers.CharField()
    backdrop = serializers.CharField(allow_null=True, help_text="The path of a picture.")
    places = serializers.ListField(child=serializers.CharField())
    cast = CastMemberSerializer(many=True)
    player = OwnPlayerSerializer()


class NameQuery(serializers.Serializer):
    name = serializers.CharField(max_length=newcomers.NAME_LIMIT)


class SuggestionSerializer(NameQuery):
    description = serializers.CharField()


class NewcomerSerializer(Strict, NameQuery):
    slug = serializers.CharField(read_only=True)
    archetype = serializers.CharField(
        default="", allow_blank=True, max_length=newcomers.ARCHETYPE_LIMIT
    )
    description = serializers.CharField(
        default="", allow_blank=True, max_length=newcomers.DESCRIPTION_LIMIT
    )


class GrowthSerializer(serializers.ModelSerializer):
    class Meta:
        model = Growth
        fields = ("id", "text", "at", "by_model")


class AdventurePart(Resource):
    @cached_property
    def adventure(self) -> Adventure:
        return access.get_playable_adventure(self.user, self.kwargs["adventure_id"])

    @cached_property
    def player(self) -> Player:
        return access.get_reading_player(self.user, self.adventure)


class Scenes(AdventurePart):
    serializer_class = SceneSerializer

    @action(detail=False)
    def scene(self, request: Request, **kwargs: str) -> Response:
        """Where the story is, where it can go, and how each character is toward the caller."""
        scene = read_scene(self.adventure, get_place(self.adventure))
        places, bearings = list_places(self.adventure), read_cast_entries(self.player)
        cast, reasons = [], read_cast_reasons(self.player)
        backdrops = locate_backdrops(self.adventure.world_id)
        for character in self.adventure.cast:
            persona, (mood, trust, version) = character.persona, bearings[character.pk]
            cast.append(
                {
                    "slug": persona.slug,
                    "name": persona.name,
                    "archetype": persona.archetype,
                    "portrait": version and reverse("portrait", args=[persona.pk, version]),
                    "backdrop": choose_backdrop(character.place or scene.place, backdrops),
                    "mood": mood,
                    "trust": trust,
                    "reasons": reasons.get(character.pk, ()),
                    "place": next((at for at in places if is_same_place(at, character.place)), ""),
                    "here": character in scene.present,
                    "locked": persona.locked,
                }
            )
        shown = {"place": scene.place, "places": places, "cast": cast, "player": self.player}
        shown["backdrop"] = choose_backdrop(scene.place, backdrops)
        return Response(self.get_serializer(shown).data)


class Characters(AdventurePart):
    queryset = Growth.objects.none()
    serializer_class = NewcomerSerializer
    lookup_url_kwarg = "npc"
    lookup_value_regex = r"[-\w]+"

    def create(self, request: Request, **kwargs: str) -> Response:
        """Add an unlocked character to this adventure alone, where the scene is."""
        access.require_managing_owner(self.user, self.adventure)
        character = newcomers.add_newcomer(self.adventure, **self.read_body(NewcomerSerializer))
        return Response(self.get_serializer(character.persona).data, status.HTTP_201_CREATED)

    @extend_schema(parameters=[NameQuery], responses=SuggestionSerializer)
    @action(detail=False)
    def suggestion(self, request: Request, **kwargs: str) -> Response:
        """A description of someone, from the public narration that names them."""
        name = self.read_query(NameQuery)["name"]
        description = newcomers.suggest_description(self.adventure, name)
        return Response({"name": name, "description": description})

    @extend_schema(responses=GrowthSerializer(many=True))
    @action(detail=True)
    def growth(self, request: Request, npc: str, **kwargs: str) -> Response:
        """How the character has changed, in public and with the caller."""
        character = get_character(self.adventure.pk, npc)
        history = list_growth(character, Scope.alone_with(character.mind, self.player))
        page = self.paginate_queryset(history)
        return self.get_paginated_response(GrowthSerializer(page, many=True).data)
