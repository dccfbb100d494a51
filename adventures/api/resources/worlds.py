from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, QuerySet, RestrictedError
from rest_framework import serializers, viewsets
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import SAFE_METHODS

from adventures import access, lifecycle
from adventures.api.resources.base import Resource, Strict
from adventures.models import World
from personas.models import Grapevine
from turns.errors import Conflict


class GossipSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Grapevine
        fields = ("max_hops", "pace", "turns_per_hop", "crosses_players")

    def get_attribute(self, world: World) -> Grapevine:
        return getattr(world, "gossip", None) or Grapevine()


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
            "places",
            "state",
        )


class WorldDetailSerializer(WorldSerializer):
    questions = serializers.SerializerMethodField()
    gossip = GossipSerializer(required=False)

    class Meta(WorldSerializer.Meta):
        fields = (*WorldSerializer.Meta.fields, "questions", "gossip")  # type: ignore[assignment]

    def get_questions(self, world: World) -> list[str]:
        return lifecycle.list_questions(world)

    @transaction.atomic
    def save(self, **more: Any) -> World:
        gossip = self.validated_data.pop("gossip", None)
        world: World = super().save(**more)
        if gossip:
            world.gossip, _ = Grapevine.objects.update_or_create(world=world, defaults=gossip)
        return world


class Worlds(Resource, viewsets.ModelViewSet):
    queryset = World.objects.none()
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[World]:
        if self.action == "list":
            return access.get_listed_worlds(self.user)
        if self.request.method in SAFE_METHODS:
            return access.get_playable_worlds(self.user)
        return access.get_editable_worlds(self.user)

    def get_serializer_class(self) -> type[WorldSerializer]:
        return WorldSerializer if self.action == "list" else WorldDetailSerializer

    def perform_create(self, serializer: Any) -> None:
        if not self.user.is_creator:
            raise PermissionDenied("Only a creator can make worlds.")
        serializer.save(owner=self.user)

    def perform_destroy(self, instance: World) -> None:
        try:
            instance.delete()
        except (ProtectedError, RestrictedError) as error:
            raise Conflict("Adventures are still being played in this world.") from error
