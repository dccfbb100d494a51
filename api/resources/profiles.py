from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.profiles import play_as
from api.resources.base import ReachableField, Resource, Strict
from personas.models import Profile


class ProfileSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Profile
        fields = ("id", *Profile.FIELDS)


class PickSerializer(Strict):
    adventure = ReachableField(access.get_playable_adventures, "id")


class Profiles(Resource, viewsets.ModelViewSet):
    """Those whom the caller likes to play as."""

    queryset = Profile.objects.none()
    serializer_class = ProfileSerializer

    def get_queryset(self) -> QuerySet[Profile]:
        return self.user.profiles.all()

    def perform_create(self, serializer: Any) -> None:
        serializer.save(owner=self.user)

    @extend_schema(request=PickSerializer)
    @action(detail=True, methods=["post"])
    def pick(self, request: Request, pk: str) -> Response:
        """Play an adventure as this profile from now on."""
        play_as(self.get_object(), **self.read_body(PickSerializer))
        return self.retrieve(request)
