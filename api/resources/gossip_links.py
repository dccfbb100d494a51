"""The links along which a world's gossip runs."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers, viewsets

from adventures.authoring import gossip_forecast
from api.resources.base import Strict
from api.resources.personas import WorldPart
from personas import authoring
from personas.models import Link


class LinkSerializer(Strict, serializers.ModelSerializer):
    teller = serializers.CharField(source="teller.slug", read_only=True)
    hearer = serializers.CharField(source="hearer.slug", read_only=True)

    class Meta:
        model = Link
        fields = ("id", "teller", "hearer", "relationship", "leak_chance")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.instance, Link):
            for end in ("teller", "hearer"):
                slug = getattr(self.instance, end).slug
                if self.initial_data.get(end, slug) != slug:
                    raise serializers.ValidationError({end: "Add another link instead."})
        return attrs


class NewLinkSerializer(LinkSerializer):
    teller = serializers.CharField(source="teller.slug")
    hearer = serializers.CharField(source="hearer.slug")
    mutual = serializers.BooleanField(default=False, write_only=True, help_text="Both ways.")

    class Meta(LinkSerializer.Meta):
        fields = (*LinkSerializer.Meta.fields, "mutual")  # type: ignore[assignment]
        validators = ()


class Links(WorldPart, viewsets.ModelViewSet):
    """Posting a link that is already there changes it."""

    queryset = Link.objects.none()

    def get_serializer_class(self) -> type[LinkSerializer]:
        return NewLinkSerializer if self.action == "create" else LinkSerializer

    def get_queryset(self) -> QuerySet[Link]:
        return gossip_forecast.get_links(self.get_world()).select_related("teller", "hearer")

    def perform_create(self, serializer: Any) -> None:
        terms = {"relationship": ""} | serializer.validated_data
        teller, hearer = terms.pop("teller")["slug"], terms.pop("hearer")["slug"]
        authoring.link_personas(self.get_world().pk, teller, hearer, **terms)
        serializer.instance = self.get_queryset().get(teller__slug=teller, hearer__slug=hearer)
