"""The dashboard, the jobs and the audit log, as far as the caller may moderate."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models import Adventure, AuditEntry
from api.resources.base import Resource
from moderation import overview
from moderation.search import SEARCH_LENGTH
from turns.models import Job


class DaySerializer(serializers.Serializer):
    date = serializers.DateField()
    turns = serializers.IntegerField()


class SpendingSerializer(serializers.Serializer):
    name = serializers.CharField()
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()


class OverviewSerializer(serializers.Serializer):
    days = DaySerializer(many=True)
    turns = serializers.IntegerField()
    active_adventures = serializers.IntegerField()
    tokens = serializers.IntegerField()
    by_world = SpendingSerializer(many=True)
    by_player = SpendingSerializer(many=True)
    by_purpose = SpendingSerializer(many=True)
    pending_jobs = serializers.IntegerField()
    failed_jobs = serializers.IntegerField()
    waiting_reports = serializers.IntegerField()


class ModeratedSerializer(serializers.ModelSerializer):
    world = serializers.CharField(source="world.slug", default=None, read_only=True)
    owner = serializers.CharField(source="owner.username", read_only=True)

    class Meta:
        model = Adventure
        fields = ("id", "name", "world", "owner", "played_at")


class PeriodQuery(serializers.Serializer):
    days = serializers.IntegerField(
        default=overview.USUAL_DAYS, min_value=1, max_value=overview.MOST_DAYS
    )


class SearchQuery(serializers.Serializer):
    search = serializers.CharField(required=False, max_length=SEARCH_LENGTH)


class Dashboard(Resource):
    queryset = Adventure.objects.none()
    ordered_by = "created_at"

    @extend_schema(parameters=[PeriodQuery], responses=OverviewSerializer)
    @action(detail=False)
    def overview(self, request: Request) -> Response:
        """Activity, tokens by world, player and purpose, and the number of jobs."""
        summed = overview.read_overview(self.user, **self.read_query(PeriodQuery))
        return Response(OverviewSerializer(summed).data)

    @extend_schema(parameters=[SearchQuery], responses=ModeratedSerializer(many=True))
    @action(detail=False)
    def adventures(self, request: Request) -> Response:
        """The adventures that the caller may moderate."""
        found = overview.find_adventures(self.user, **self.read_query(SearchQuery))
        page = self.paginate_queryset(found)
        return self.get_paginated_response(ModeratedSerializer(page, many=True).data)


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ("id", "adventure", "kind", "due_at", "failures", "failed", "error")


class JobQuery(serializers.Serializer):
    state = serializers.ChoiceField(overview.JobState.choices, required=False)


class Jobs(Resource, mixins.ListModelMixin):
    queryset = Job.objects.none()
    serializer_class = JobSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return overview.get_jobs(self.user, **self.read_query(JobQuery))

    @extend_schema(parameters=[JobQuery])
    def list(self, request: Request) -> Response:
        """Pending and failed upkeep."""
        return super().list(request)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Run a failed job again."""
        overview.retry_jobs(self.user, self.get_queryset().filter(pk=self.get_object().pk))
        return Response(status=204)


class AuditEntrySerializer(serializers.ModelSerializer):
    world = serializers.CharField(source="world.slug", default=None, read_only=True)

    class Meta:
        model = AuditEntry
        fields = ("id", "at", "username", "action", "subject", "reason", "adventure", "world")


class AuditQuery(SearchQuery):
    adventure = serializers.UUIDField(required=False)


class AuditLog(Resource, mixins.ListModelMixin):
    queryset = AuditEntry.objects.none()
    serializer_class = AuditEntrySerializer

    def get_queryset(self) -> QuerySet[AuditEntry]:
        query = self.read_query(AuditQuery)
        if "adventure" in query:
            query["adventure"] = access.get_moderated_adventure(self.user, query["adventure"])
        return overview.find_audit_entries(self.user, **query)

    @extend_schema(parameters=[AuditQuery])
    def list(self, request: Request) -> Response:
        """Who changed what, when and why."""
        return super().list(request)
