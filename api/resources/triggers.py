"""A world's triggers, and how one that has fired is shown."""

from copy import copy
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS

from adventures import access
from adventures.models import Trigger
from adventures.models.cards import KEYS_LIMIT, validate_keys
from adventures.state.patches import validate_conditions, validate_effects
from adventures.triggers.checks import find_faults
from api.resources.base import ReachableField, Strict
from api.resources.cards import make_keys_field
from api.resources.versions import Versioned
from personas.models.personas import SLUG_LENGTH


class TriggerSerializer(Strict, serializers.ModelSerializer):
    world = ReachableField(access.get_editable_worlds, "slug")
    npc = serializers.CharField(
        max_length=SLUG_LENGTH,
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="A persona's slug. With none, any character.",
    )
    keys = serializers.ListField(
        child=serializers.CharField(), max_length=KEYS_LIMIT, validators=[validate_keys]
    )
    secondary_keys = make_keys_field()
    state = serializers.JSONField(
        required=False,
        allow_null=True,
        validators=[validate_effects],
        help_text="What it changes, in the shape of the game state.",
    )
    requires = serializers.JSONField(
        required=False,
        allow_null=True,
        validators=[validate_conditions],
        help_text="It waits until the game state is like this.",
    )

    class Meta:
        model = Trigger
        fields = "__all__"
        # `find_faults` names the field.
        validators = ()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        trigger = copy(self.instance) if isinstance(self.instance, Trigger) else Trigger()
        if trigger.pk and attrs.get("world", trigger.world) != trigger.world:
            raise serializers.ValidationError({"world": "A trigger can't move to another world."})
        for name, value in attrs.items():
            attrs[name] = Trigger._meta.get_field(name).get_default() if value is None else value  # type: ignore[union-attr]
            setattr(trigger, name, attrs[name])
        faults = find_faults(trigger)
        # One that its world has outgrown can still be switched off.
        if faults and attrs != {"enabled": False}:
            raise serializers.ValidationError(faults)
        return attrs


class TriggerQuery(serializers.Serializer):
    world = serializers.CharField(required=False)


@extend_schema_view(list=extend_schema(parameters=[TriggerQuery]))
class Triggers(Versioned):
    """A change applies to what characters come to believe from then on. What has fired stays."""

    queryset = Trigger.objects.none()
    serializer_class = TriggerSerializer

    def get_queryset(self) -> QuerySet[Trigger]:
        reads = self.request.method in SAFE_METHODS
        worlds = (access.get_readable_worlds if reads else access.get_editable_worlds)(self.user)
        triggers = Trigger.objects.filter(world__in=worlds).select_related("world")
        if self.action == "list" and (slug := self.read_query(TriggerQuery).get("world")):
            return triggers.filter(world=get_object_or_404(worlds, slug=slug))
        return triggers


class StateChangeSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(["roll", "change", "rejected", "manual", "taken_back"])
    text = serializers.CharField()


class FiringSerializer(serializers.Serializer):
    slug = serializers.CharField()
    title = serializers.CharField()
    text = serializers.CharField(help_text="What the player reads.")
    npc = serializers.CharField(help_text="Who came to believe it.")
    belief = serializers.CharField(help_text="Empty if it is a secret of the world's creator.")
    chain = serializers.ListField(
        child=serializers.CharField(), help_text="Each teller, and last the believer."
    )
    changes = StateChangeSerializer(many=True)


class OverseenFiringSerializer(FiringSerializer):
    id = serializers.IntegerField()
    audience = serializers.CharField()
    turn = serializers.IntegerField(allow_null=True, help_text="The story's turn that it lies at.")
    memory = serializers.IntegerField(allow_null=True, help_text="How the character learned it.")
