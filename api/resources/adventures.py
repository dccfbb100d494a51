from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access, lifecycle, report_holds
from adventures.models import Adventure, World
from adventures.play.model_settings import choose_tuning
from adventures.sharing.undo_permissions import UndoPermissions
from adventures.sharing.viewers import Viewer
from api.resources.base import UUID_PATTERN, ConversationQuery, ReachableField, Resource, Strict
from inference.choice import describe_story_model
from inference.interface import get_window
from turns import log, usage
from turns.conversation_status import describe_conversation
from turns.errors import Forbidden
from turns.models.log import TURN_TEXT_LIMIT
from turns.replies.prompt_records import read_last_usage

# Left empty, these suit whichever model is playing.
TOKEN_FIELDS = ("context_tokens", "response_tokens")
TUNED_FIELDS = (*TOKEN_FIELDS, "layout")


class OverrideField(serializers.CharField):
    """One of the world's texts as it applies to an adventure. Null goes back to the world's."""

    def __init__(self) -> None:
        super().__init__(
            required=False, allow_blank=True, allow_null=True, max_length=TURN_TEXT_LIMIT
        )

    def get_attribute(self, instance: Adventure) -> str:
        return instance.get_text(str(self.field_name))


class StartSerializer(Strict):
    world = ReachableField(access.get_playable_worlds, "slug", required=False)
    premise = serializers.CharField(required=False, help_text="To start with no world.")
    answers = serializers.DictField(child=serializers.CharField(allow_blank=True), required=False)
    name = serializers.CharField(required=False, allow_blank=True)
    layout = serializers.ChoiceField(
        Adventure.Layout.choices, required=False, help_text="By default the world's, or cached."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("world" in attrs) == ("premise" in attrs):
            raise serializers.ValidationError({"world": "Give either a world or a premise."})
        return attrs


class LimitsSerializer(serializers.Serializer):
    window_tokens = serializers.IntegerField(
        allow_null=True, help_text="What the model takes, prompt and reply together, if it tells."
    )
    lowered = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="The settings that were lowered to fit the window, each as it was set.",
    )
    input_tokens = serializers.IntegerField(help_text="The most read for a reply, all candidates.")
    output_tokens = serializers.IntegerField(help_text="The most written for one.")


class ReplyUsageSerializer(serializers.Serializer):
    input_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField(help_text="The part of the input read from a cache.")
    output_tokens = serializers.IntegerField()
    estimated = serializers.BooleanField(help_text="The model's server reported no counts.")


class AdventureSerializer(serializers.ModelSerializer):
    world: Any = serializers.SlugRelatedField(slug_field="slug", read_only=True)

    class Meta:
        model = Adventure
        fields: tuple[str, ...] = ("id", "name", "world", "created_at", "played_at")


class AdventureDetailSerializer(Strict, AdventureSerializer):
    instructions = OverrideField()
    plot_essentials = OverrideField()
    authors_note = OverrideField()
    front_memory = OverrideField()
    overridden = serializers.SerializerMethodField()
    automatic = serializers.SerializerMethodField(help_text="Settings that follow the model.")
    limits = serializers.SerializerMethodField()
    usage = serializers.SerializerMethodField()
    last_reply_usage = serializers.SerializerMethodField()
    model = serializers.SerializerMethodField()

    class Meta(AdventureSerializer.Meta):
        fields = (
            *AdventureSerializer.Meta.fields,
            *World.OVERRIDABLE,
            *("initiative", "unprompted_calls_per_hour", "shared_with_creator", "keeps_cards"),
            *("reply_length", *TUNED_FIELDS, "candidates", "raw_output"),
            *("temperature", *Adventure.SAMPLERS),
            *("overridden", "automatic", "limits", "usage", "last_reply_usage", "model"),
        )

    def get_overridden(self, adventure: Adventure) -> list[str]:
        return [field for field in World.OVERRIDABLE if field in adventure.overrides]

    def get_automatic(self, adventure: Adventure) -> list[str]:
        return [field for field in TUNED_FIELDS if not getattr(adventure, field)]

    @extend_schema_field(LimitsSerializer)
    def get_limits(self, adventure: Adventure) -> dict[str, Any]:
        tuning = choose_tuning(adventure)
        asked = {field: getattr(adventure, field) or 0 for field in TOKEN_FIELDS}
        return {
            "window_tokens": get_window(tuning.model),
            "lowered": {name: n for name, n in asked.items() if n > getattr(tuning, name)},
            "input_tokens": adventure.candidates * tuning.context_tokens,
            "output_tokens": adventure.candidates * (tuning.response_tokens + tuning.tag_tokens),
        }

    def get_usage(self, adventure: Adventure) -> dict[str, int]:
        return usage.sum_usage(adventure.pk)

    @extend_schema_field(ReplyUsageSerializer(allow_null=True))
    def get_last_reply_usage(self, adventure: Adventure) -> dict[str, Any] | None:
        last = read_last_usage(adventure.pk)
        return asdict(last) if last else None

    def get_model(self, adventure: Adventure) -> dict[str, Any]:
        return asdict(describe_story_model())

    def to_representation(self, instance: Adventure) -> dict[str, Any]:
        tuning = choose_tuning(instance)
        return super().to_representation(instance) | {
            field: getattr(tuning, field) for field in TUNED_FIELDS
        }

    def update(self, instance: Adventure, validated_data: dict[str, Any]) -> Adventure:
        return lifecycle.change_settings(instance, validated_data)


class Adventures(
    Resource,
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
):
    queryset = Adventure.objects.none()
    lookup_value_regex = UUID_PATTERN
    ordered_by = "created_at"

    def get_queryset(self) -> QuerySet[Adventure]:
        return access.get_playable_adventures(self.user)

    def check_object_permissions(self, request: Request, obj: Adventure) -> None:
        if request.method not in SAFE_METHODS:
            access.require_managing_owner(self.user, obj)

    def get_serializer_class(self) -> type[AdventureSerializer]:
        return AdventureSerializer if self.action == "list" else AdventureDetailSerializer

    @extend_schema(request=StartSerializer)
    def create(self, request: Request) -> Response:
        body, grant = self.read_body(StartSerializer), self.user.grant
        if "premise" in body and (grant.world_id or grant.player_id):
            raise Forbidden("This token can't start an adventure outside its world.")
        adventure = lifecycle.start_adventure(self.user, **body)
        return Response(self.get_serializer(adventure).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: Adventure) -> None:
        lifecycle.delete_adventure(instance)

    @extend_schema(parameters=[ConversationQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def conversation(self, request: Request, pk: str) -> Response:
        """What can be done next, and the reply that is being written or has failed."""
        viewer = Viewer(self.user, self.get_object())
        conversation = viewer.get_conversation(self.read_query(ConversationQuery)["conversation"])
        described = describe_conversation(conversation, viewer.player)
        if described["failure"] and described["failure"]["code"] == report_holds.HELD:
            # A decision or an edit may have come since the reply was refused.
            action = log.get_retryable_action(conversation)
            why = action and report_holds.explain_hold(action)
            described["failure"] = why and {"code": report_holds.HELD, "detail": why}
        by = UndoPermissions(viewer, viewer.player)
        if (reply := log.get_last_reply(conversation)) and not by.may_retry(reply.answers or reply):
            described["alternatives"] = None
        return Response(described | by.describe(conversation))
