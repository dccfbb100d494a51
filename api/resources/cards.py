from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.authoring.bulk_cards import change_cards, delete_cards, duplicate_cards
from adventures.cards.cache import get_cards
from adventures.models import Card
from adventures.models.cards import KEYS_LIMIT, validate_keys
from adventures.triggers.checks import check_conditions
from api.resources.base import ReachableField, Strict
from api.resources.versions import Versioned
from inference.prompts import describe_hidden
from inference.tokens import count_tokens
from turns.models.players import NAME_LENGTH

HOME_FIELDS = ("world", "adventure", "replaces")
# A player's editor has no fields for these, so a card takes them from the one that it replaces.
INHERITED_FIELDS = (
    *("prompt_position", "prompt_depth", "prompt_role"),
    *("inclusion_group", "group_override", "group_weight", "group_scoring"),
)
MOST_IDS = 10_000


def make_keys_field() -> serializers.ListField:
    key = serializers.CharField(allow_blank=True)
    return serializers.ListField(
        child=key, required=False, max_length=KEYS_LIMIT, validators=[validate_keys]
    )


class CardSerializer(Strict, serializers.ModelSerializer):
    world = ReachableField(access.get_editable_worlds, "slug", required=False, allow_null=True)
    adventure = ReachableField(
        access.get_editable_adventures, "id", required=False, allow_null=True
    )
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
        home = adventure.world if adventure else world
        if attrs.get("requires") and (faults := check_conditions(attrs["requires"], home)):
            raise serializers.ValidationError({"requires": faults})
        if replaces and self.instance is None and not replaces.is_secret:
            return {name: getattr(replaces, name) for name in INHERITED_FIELDS} | attrs
        return attrs

    def to_representation(self, instance: Card) -> dict[str, Any]:
        shown = super().to_representation(instance)
        user = self.context["request"].user
        if not instance.is_secret or access.may_read_secrets(user, instance.world):
            return shown | {"hidden": False}
        text = describe_hidden(count_tokens(instance.text))
        blanks: dict[str, Any] = {field: [] for field in ("keys", "secondary_keys", "known_to")}
        blanks |= {"type": "", "notes": "", "inclusion_group": "", "extras": {}, "requires": {}}
        return shown | blanks | {"hidden": True, "title": "Hidden card", "text": text}


class CardQuery(serializers.Serializer):
    world = serializers.CharField(required=False)
    adventure = serializers.UUIDField(required=False, help_text="The cards that apply to it.")
    search = serializers.CharField(required=False, help_text="In a world's titles and texts.")
    type = serializers.CharField(required=False, help_text="Of a world's cards.")


class BulkSerializer(Strict):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=MOST_IDS
    )
    action = serializers.ChoiceField(["enable", "disable", "retype", "duplicate", "delete"])
    type = serializers.CharField(max_length=NAME_LENGTH, allow_blank=True, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["action"] == "retype" and "type" not in attrs:
            raise serializers.ValidationError({"type": "Give the new type."})
        return attrs


@extend_schema_view(list=extend_schema(parameters=[CardQuery]))
class Cards(Versioned):
    queryset = Card.objects.none()
    serializer_class = CardSerializer

    def get_queryset(self) -> QuerySet[Card]:
        query = self.read_query(CardQuery) if self.action == "list" else {}
        reads = self.request.method in SAFE_METHODS
        cards = (access.get_readable_cards if reads else access.get_editable_cards)(self.user)
        if "adventure" in query:
            adventure = access.get_playable_adventure(self.user, query["adventure"])
            cards = get_cards(adventure.world_id, adventure.pk)
        elif "world" in query:
            worlds = access.get_readable_worlds(self.user)
            cards = cards.filter(world=get_object_or_404(worlds, slug=query["world"]))
            if words := query.get("search"):
                cards = cards.filter(Q(title__icontains=words) | Q(text__icontains=words))
            if "type" in query:
                cards = cards.filter(type=query["type"])
        return cards.select_related("world", "adventure")

    def perform_destroy(self, instance: Card) -> None:
        delete_cards(Card.objects.filter(pk=instance.pk), by=self.user)

    @extend_schema(request=BulkSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def bulk(self, request: Request) -> Response:
        """Do one thing to these cards, if all are yours, and give the `count` that it changed."""
        body = self.read_body(BulkSerializer)
        cards = access.get_editable_cards(self.user).filter(pk__in=body["ids"])
        if cards.count() < len(set(body["ids"])):
            raise Http404
        match body["action"]:
            case "duplicate":
                count = duplicate_cards(cards, by=self.user)
            case "delete":
                count = delete_cards(cards, by=self.user)
            case "retype":
                count = change_cards(cards, by=self.user, type=body["type"])
            case switch:
                count = change_cards(cards, by=self.user, enabled=switch == "enable")
        return Response({"count": count})
