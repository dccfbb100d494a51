from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access, lifecycle
from adventures.authoring import deletion, duplication, gossip_forecast
from adventures.lifecycle import start_playtest
from adventures.models import World
from api.resources.base import Strict
from api.resources.versions import ReachSerializer, Versioned
from personas.models import Grapevine, Persona
from turns import limits


class GossipSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Grapevine
        fields = ("max_hops", "pace", "turns_per_hop", "crosses_players")

    def get_attribute(self, world: World) -> Grapevine:
        return gossip_forecast.get_rules(world)


@extend_schema_field(OpenApiTypes.STR)
class CastMember(serializers.SlugRelatedField):
    """One of the personas of the world that is being changed."""

    def get_queryset(self) -> QuerySet[Persona]:
        world = self.parent.instance
        return world.personas.all() if isinstance(world, World) else Persona.objects.none()


class WorldSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = World
        fields = (
            "slug",
            "name",
            "description",
            "visibility",
            "opening",
            *World.OVERRIDABLE,
            "layout",
            "clock",
            "hide_rumors",
            "places",
            "state",
        )


class WorldDetailSerializer(WorldSerializer):
    questions = serializers.SerializerMethodField()
    gossip = GossipSerializer(required=False)
    chat_with = CastMember(
        slug_field="slug",
        required=False,
        allow_null=True,
        help_text="The world opens as a private chat with this persona.",
    )

    class Meta(WorldSerializer.Meta):
        fields = (*WorldSerializer.Meta.fields, "questions", "gossip", "chat_with")  # type: ignore[assignment]

    def get_questions(self, world: World) -> list[str]:
        return lifecycle.list_questions(world)

    @transaction.atomic
    def save(self, **more: Any) -> World:
        gossip = self.validated_data.pop("gossip", None)
        world: World = super().save(**more)
        if gossip:
            world.gossip, _ = Grapevine.objects.update_or_create(world=world, defaults=gossip)
        return world


class Worlds(Versioned):
    queryset = World.objects.none()
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[World]:
        if self.action == "list":
            return access.get_listed_worlds(self.user)
        if self.action == "retrieve":
            return access.get_playable_worlds(self.user)
        return access.get_editable_worlds(self.user)

    def get_serializer_class(self) -> type[WorldSerializer]:
        return WorldSerializer if self.action == "list" else WorldDetailSerializer

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        # Before the body is checked, which would say whether a draft has that slug.
        access.require_world_maker(self.user)
        return super().create(request, *args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        serializer.save(owner=self.user)

    def perform_destroy(self, instance: World) -> None:
        deletion.delete_world(instance, by=self.user)

    @extend_schema(responses=ReachSerializer)
    @action(detail=True)
    def reach(self, request: Request, slug: str) -> Response:
        """List the adventures that would go on with the world as it stands if it were deleted."""
        worlds = World.objects.filter(pk=self.get_object().pk)
        return Response(
            ReachSerializer(deletion.find_affected_adventures(worlds, asker=self.user)).data
        )

    @extend_schema(request=None, responses={201: WorldDetailSerializer})
    @action(detail=True, methods=["post"])
    def duplicate(self, request: Request, slug: str) -> Response:
        """Copy the world, with its cards and its cast."""
        world = self.get_object()
        access.require_world_maker(self.user)
        limits.admit_copy(self.user)
        twin = duplication.duplicate_world(world, owner=self.user)
        return Response(self.get_serializer(twin).data, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses={201: OpenApiTypes.OBJECT})
    @action(detail=True, methods=["post"])
    def playtest(self, request: Request, slug: str) -> Response:
        """Start an adventure with no questions asked, and give its `id`."""
        adventure = start_playtest(self.get_object(), self.user)
        return Response({"id": adventure.pk}, status.HTTP_201_CREATED)
