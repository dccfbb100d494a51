from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models import Report, World
from adventures.models.moderation import REASON_LENGTH
from adventures.sharing.viewers import Viewer
from api.resources.base import ReachableField, Resource, Strict
from moderation import report_queue, watch_lists
from turns.models import Turn

BULK_LIMIT = 1_000
LARGEST_ID = 2**63 - 1
_LOOKUPS = {
    "status": "status",
    "kind": "kind",
    "adventure": "adventure",
    "world": "adventure__world__slug",
}


class ReportSerializer(serializers.ModelSerializer):
    edited_text = serializers.CharField(
        read_only=True,
        allow_null=True,
        help_text="What it holds now, if that was edited since. Empty if it was erased.",
    )
    speaker = serializers.CharField(read_only=True, allow_null=True)
    world = serializers.CharField(source="adventure.world.slug", default=None, read_only=True)
    decided_by = serializers.CharField(source="decided_by.username", default=None, read_only=True)

    class Meta:
        model = Report
        fields = (
            *("id", "kind", "status", "text", "edited_text", "speaker", "reason", "words", "at"),
            *("world", "adventure", "turn", "decided_by", "decided_at"),
        )
        read_only_fields = ("text",)


class ReportQuery(serializers.Serializer):
    status = serializers.ChoiceField(Report.Status.choices, default=Report.Status.WAITING)
    kind = serializers.ChoiceField(Report.Kind.choices, required=False)
    adventure = serializers.UUIDField(required=False)
    world = serializers.CharField(required=False)


class FilingSerializer(Strict):
    adventure = ReachableField(access.get_playable_adventures, "id")
    turn = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    reason = serializers.CharField(max_length=REASON_LENGTH)


class ReceiptSerializer(serializers.ModelSerializer):
    class Meta:
        model = Report
        fields = ("id", "status", "turn")


class VerdictSerializer(Strict):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        allow_empty=False,
        max_length=BULK_LIMIT,
    )
    reason = serializers.CharField(max_length=REASON_LENGTH, allow_blank=True, default="")


class DecidedSerializer(serializers.Serializer):
    decided = serializers.IntegerField(help_text="How many were yours to decide, and changed.")


@extend_schema_view(list=extend_schema(parameters=[ReportQuery]))
class Reports(Resource, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    """The moderators' queue. What a report is about stays out of prompts until it is approved."""

    queryset = Report.objects.none()
    serializer_class = ReportSerializer

    def get_queryset(self) -> QuerySet[Report]:
        query = self.read_query(ReportQuery) if self.action == "list" else {}
        return report_queue.get_queue(self.user).filter(
            **{_LOOKUPS[key]: query[key] for key in query}
        )

    @extend_schema(request=FilingSerializer, responses={201: ReceiptSerializer})
    def create(self, request: Request) -> Response:
        """Report a turn of an adventure that you play."""
        body = self.read_body(FilingSerializer)
        turns = Turn.objects.filter(conversation__adventure=body["adventure"], active=True)
        readable = Viewer(self.user, body["adventure"]).reads()
        turn = get_object_or_404(turns.filter(readable).exclude(text=""), pk=body["turn"])
        report = report_queue.report_turn(turn, body["reason"])
        return Response(ReceiptSerializer(report).data, status.HTTP_201_CREATED)

    @extend_schema(request=VerdictSerializer, responses=DecidedSerializer)
    @action(detail=False, methods=["post"])
    def approve(self, request: Request) -> Response:
        """Let what these reports hold enter prompts and spread."""
        return self._decide(Report.Status.APPROVED)

    @extend_schema(request=VerdictSerializer, responses=DecidedSerializer)
    @action(detail=False, methods=["post"])
    def reject(self, request: Request) -> Response:
        """Have every mind forget what these reports hold."""
        return self._decide(Report.Status.REJECTED)

    def _decide(self, verdict: Report.Status) -> Response:
        body = self.read_body(VerdictSerializer)
        return Response(
            {"decided": report_queue.decide(self.user, body["ids"], verdict, body["reason"])}
        )


class WatchListSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = World
        fields = ("slug", "watch_list")
        read_only_fields = ("slug",)

    def update(self, instance: World, validated_data: dict[str, str]) -> World:
        if "watch_list" in validated_data:
            user = self.context["request"].user
            watch_lists.set_watch_list(user, instance, validated_data["watch_list"])
        return instance


class WatchLists(
    Resource, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.UpdateModelMixin
):
    """The watch list of each world that you write or moderate."""

    queryset = World.objects.none()
    serializer_class = WatchListSerializer
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[World]:
        return access.get_readable_worlds(self.user)
