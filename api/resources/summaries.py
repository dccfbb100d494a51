from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from api.resources.memories import MemorySerializer
from api.resources.mind_base import CorrectionSerializer, MindQuery, MindResource, ReasonSerializer
from memory.models import Summary
from memory.summaries import journal
from memory.summaries.blocks import Block
from moderation import edits
from turns.audience import EVERYONE
from turns.models import Conversation

HIGHEST_LEVEL = 12
LAST_POSITION = 2**31 - 1


class SummarySerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="block.title", read_only=True)

    class Meta:
        model = Summary
        fields = ("id", "title", "level", "start", "text", "pinned", "by_model")


class EntrySerializer(serializers.Serializer):
    title = serializers.CharField(source="block.title")
    level = serializers.IntegerField(source="block.level")
    start = serializers.IntegerField(source="block.start")
    end = serializers.IntegerField(source="block.end")
    summary = SummarySerializer(allow_null=True)
    outdated = SummarySerializer(many=True)


class TreeSerializer(serializers.Serializer):
    entries = EntrySerializer(many=True)
    memories = MemorySerializer(many=True, help_text="What a scene opens into.")
    outdated = SummarySerializer(many=True, help_text="At the top: all that await a decision.")


class TreeQuery(MindQuery):
    level = serializers.IntegerField(required=False, min_value=1, max_value=HIGHEST_LEVEL)
    start = serializers.IntegerField(default=0, min_value=0, max_value=LAST_POSITION)


class Summaries(MindResource, mixins.DestroyModelMixin):
    queryset = Summary.objects.none()
    serializer_class = SummarySerializer

    def get_queryset(self) -> QuerySet[Summary]:
        adventures = access.get_readable_adventures(self.user)
        return Summary.objects.filter(thread__mind__adventure__in=adventures)

    @extend_schema(parameters=[TreeQuery], responses=TreeSerializer)
    @action(detail=False)
    def tree(self, request: Request) -> Response:
        """The top of the story's summary tree, or with `level` and `start` what one entry holds."""
        query = self.read_query(TreeQuery)
        threads = self.find_mind(query).threads.filter(conversation__kind=Conversation.Kind.STORY)
        opened = Block.around(query["start"], query["level"]) if "level" in query else None
        tree: dict[str, Any] = {"entries": [], "memories": [], "outdated": []}
        if thread := threads.filter(audience=EVERYONE).first():
            tree["entries"] = journal.list_entries(thread, opened)
            if opened is None:
                tree["outdated"] = journal.get_outdated(thread)
            elif opened.level == 1:
                tree["memories"] = journal.list_scene(thread, opened)
        return Response(TreeSerializer(tree).data)

    @extend_schema(request=CorrectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        summary, body = self.get_object(), self.read_body(CorrectionSerializer)
        edits.change_summary(self.inspect(summary.thread.mind), summary, **body)
        return self.retrieve(request)

    def perform_destroy(self, instance: Summary) -> None:
        body = self.read_body(ReasonSerializer)
        edits.discard_summary(self.inspect(instance.thread.mind), instance, **body)
