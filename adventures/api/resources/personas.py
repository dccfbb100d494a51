"""A world's cast, secrets and all, for its creator to read."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import mixins, serializers

from adventures import access
from adventures.api.resources.base import Resource
from adventures.models import World
from personas.models import Breach, Link, Persona


class PersonaSerializer(serializers.ModelSerializer):
    class Meta:
        model = Persona
        fields = ("slug", *Persona.TRAITS, "place", "locked", "locked_at")


class LinkSerializer(serializers.ModelSerializer):
    teller = serializers.CharField(source="teller.slug")
    hearer = serializers.CharField(source="hearer.slug")

    class Meta:
        model = Link
        fields = ("teller", "hearer", "relationship", "leak_chance")


class BreachSerializer(serializers.ModelSerializer):
    npc = serializers.CharField(source="character.persona.slug")

    class Meta:
        model = Breach
        fields = ("id", "npc", "rule", "evidence", "text", "fell_back", "at")


class WorldPart(Resource, mixins.ListModelMixin):
    def get_world(self) -> World:
        return get_object_or_404(access.get_editable_worlds(self.user), slug=self.kwargs["world"])


class Personas(WorldPart, mixins.RetrieveModelMixin):
    queryset = Persona.objects.none()
    serializer_class = PersonaSerializer
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[Persona]:
        return self.get_world().personas.all()


class Links(WorldPart):
    queryset = Link.objects.none()
    serializer_class = LinkSerializer

    def get_queryset(self) -> QuerySet[Link]:
        links = Link.objects.filter(teller__world=self.get_world())
        return links.select_related("teller", "hearer")


class Breaches(WorldPart):
    """Replies that broke character, in any adventure of the world."""

    queryset = Breach.objects.none()
    serializer_class = BreachSerializer

    def get_queryset(self) -> QuerySet[Breach]:
        breaches = Breach.objects.filter(character__persona__world=self.get_world())
        return breaches.select_related("character__persona")
