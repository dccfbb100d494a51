from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.api.resources.base import Resource, Strict
from memory import curation
from memory.models import Memory, Mind
from memory.recall.search import Cue, recall
from memory.recent import phrase_memory
from memory.scope import Scope
from personas.cast import get_character
from turns.models.log import TURN_TEXT_LIMIT

SEARCH_RESULTS = 50


class MemorySerializer(serializers.ModelSerializer):
    line = serializers.SerializerMethodField(help_text="How it reads in a prompt.")
    ref = serializers.CharField(source="turn.ref", default="", read_only=True)
    forgotten = serializers.BooleanField(source="provenance.forgotten", read_only=True)
    heard_from = serializers.SerializerMethodField()

    class Meta:
        model = Memory
        fields = (
            *("id", "text", "line", "gist", "origin", "heard_from", "speaker", "turn", "ref"),
            *("position", "at", "place", "importance", "pinned", "forgotten"),
        )

    def get_line(self, memory: Memory) -> str:
        line = phrase_memory(memory.mode, memory.speaker, memory.addressee, memory.text)
        return line.removeprefix("> ")

    def get_heard_from(self, memory: Memory) -> str | None:
        return None


class MindQuery(serializers.Serializer):
    adventure = serializers.UUIDField()
    npc = serializers.CharField(required=False, help_text="The narrator, unless given.")


class MemoryQuery(MindQuery):
    search = serializers.CharField(
        required=False, max_length=TURN_TEXT_LIMIT, help_text="Gives one page, best first."
    )
    origin = serializers.ChoiceField(Memory.Origin, required=False)
    pinned = serializers.BooleanField(required=False)
    forgotten = serializers.BooleanField(default=False, help_text="List these instead.")


class CorrectionSerializer(Strict):
    text = serializers.CharField(required=False)
    pinned = serializers.BooleanField(required=False)


class MindResource(Resource):
    def find_mind(self, query: dict[str, Any]) -> Mind:
        adventure = access.get_moderated_adventure(self.user, query["adventure"])
        return (
            get_character(adventure.pk, query["npc"]).mind if "npc" in query else adventure.narrator
        )


class Memories(MindResource, mixins.RetrieveModelMixin):
    queryset = Memory.objects.none()
    serializer_class = MemorySerializer

    def get_queryset(self) -> QuerySet[Memory]:
        memories = Memory.objects.filter(
            mind__adventure__in=access.get_moderated_adventures(self.user)
        )
        return memories.exclude(text="").select_related("mind", "turn", "provenance")

    @extend_schema(parameters=[MemoryQuery])
    def list(self, request: Request) -> Response:
        """One mind's valid memories."""
        query = self.read_query(MemoryQuery)
        mind = self.find_mind(query)
        memories = self.get_queryset().filter(
            mind=mind, **{field: query[field] for field in ("origin", "pinned") if field in query}
        )
        if query["forgotten"]:
            memories = memories.filter(provenance__forgotten=True).exclude(turn__active=False)
        else:
            memories = memories.filter(valid=True)
        if "search" not in query:
            page = self.paginate_queryset(memories)
            return self.get_paginated_response(self.get_serializer(page, many=True).data)

        hits = recall(Scope.of_whole(mind), Cue(query["search"]), limit=SEARCH_RESULTS)
        found = memories.in_bulk([hit.memory.id for hit in hits])
        results = [
            {**self.get_serializer(found[hit.memory.id]).data, "why": hit.why}
            for hit in hits
            if hit.memory.id in found
        ]
        return Response({"results": results, "next": None})

    @extend_schema(request=CorrectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        curation.change_memory(self.get_object(), **self.read_body(CorrectionSerializer))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def forget(self, request: Request, pk: str) -> Response:
        """That mind forgets the memory and its turn, and all that derives from either goes too."""
        curation.forget(self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        curation.restore(self.get_object())
        return self.retrieve(request)
