from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, viewsets

from adventures import access
from adventures.api.resources.base import Reachable, Resource, Strict
from adventures.cards.decks import get_cards
from adventures.cards.models import validate_keys
from adventures.models import Card
from inference.prompts import describe_hidden
from inference.tokens import count_tokens

HOME_FIELDS = ("world", "adventure", "replaces")


def make_keys_field() -> serializers.ListField:
    key = serializers.CharField(allow_blank=True)
    return serializers.ListField(child=key, required=False, validators=[validate_keys])


class CardSerializer(Strict, serializers.ModelSerializer):
    world = Reachable(access.get_editable_worlds, "slug", required=False, allow_null=True)
    adventure = Reachable(access.get_playable_adventures, "id", required=False, allow_null=True)
    keys = make_keys_field()
    secondary_keys = make_keys_field()
    known_to = make_keys_field()

    class Meta:
        model = Card
        exclude = ("updated_at",)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        world, adventure, replaces = (
            attrs.get(field, getattr(self.instance, field, None)) for field in HOME_FIELDS
        )
        if (world is None) == (adventure is None):
            raise serializers.ValidationError({"world": "Give either a world or an adventure."})
        if replaces and not (adventure and replaces.world and replaces.world == adventure.world):
            raise serializers.ValidationError(
                {"replaces": "An adventure's card can replace only a card of its world."}
            )
        return attrs

    def to_representation(self, instance: Card) -> dict[str, Any]:
        shown = super().to_representation(instance)
        user = self.context["request"].user
        if not instance.is_secret or access.may_read_secrets(user, instance.world):
            return shown | {"hidden": False}
        text = describe_hidden(count_tokens(instance.text))
        blanks: dict[str, Any] = {field: [] for field in ("keys", "secondary_keys", "known_to")}
        blanks |= {"type": "", "notes": "", "extras": {}}
        return shown | blanks | {"hidden": True, "title": "Hidden card", "text": text}


class CardQuery(serializers.Serializer):
    world = serializers.CharField(required=False)
    adventure = serializers.UUIDField(required=False, help_text="The cards that apply to it.")


@extend_schema_view(list=extend_schema(parameters=[CardQuery]))
class Cards(Resource, viewsets.ModelViewSet):
    queryset = Card.objects.none()
    serializer_class = CardSerializer

    def get_queryset(self) -> QuerySet[Card]:
        query = self.read_query(CardQuery) if self.action == "list" else {}
        cards = access.get_editable_cards(self.user)
        if "adventure" in query:
            adventure = access.get_playable_adventure(self.user, query["adventure"])
            cards = get_cards(adventure.world_id, adventure.pk)
        elif "world" in query:
            worlds = access.get_editable_worlds(self.user)
            cards = cards.filter(world=get_object_or_404(worlds, slug=query["world"]))
        return cards.select_related("world", "adventure")
