"""`adventures/{id}/desk/`: a moderator inspects and corrects an adventure's memories."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from api.resources import desk_schemas
from api.resources.base import Resource
from api.resources.triggers import OverseenFiringSerializer
from memory.models import Memory
from moderation import (
    character_state,
    edits,
    fired_triggers,
    forget_preview,
    memory_sources,
    notes_and_summaries,
    reply_explanation,
    search,
)
from moderation.inspection import Inspection
from personas.cast import get_character
from turns.errors import Invalid

MEMORIES = desk_schemas.HeldMemorySerializer(many=True)


class Desk(Resource):
    queryset = Memory.objects.none()

    @cached_property
    def inspection(self) -> Inspection:
        return Inspection.open(self.user, self.kwargs["adventure_id"])

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # First, so that a stranger gets no answer about their query either.
        _ = self.inspection

    @extend_schema(
        parameters=[desk_schemas.TurnsQuery], responses=desk_schemas.SpokenSerializer(many=True)
    )
    @action(detail=False)
    def turns(self, request: Request, **kwargs: str) -> Response:
        """The active turns of every conversation."""
        turns = search.filter_turns(self.inspection, **self._read(desk_schemas.TurnsQuery))
        return self._answer_page(turns, desk_schemas.SpokenSerializer)

    @extend_schema(operation_id="desk_turn", responses=desk_schemas.ExplanationSerializer)
    @action(detail=False, url_path=r"turns/(?P<turn_id>[0-9]{1,18})")
    def turn(self, request: Request, turn_id: str, **kwargs: str) -> Response:
        """Who remembers a turn, and for a reply the memories that were in its prompt."""
        turn = get_object_or_404(self.inspection.get_turns(), pk=turn_id)
        found = {
            "turn": turn,
            "prompt": reply_explanation.explain_reply(self.inspection, turn),
            "holders": memory_sources.get_turn_memories(self.inspection, turn),
        }
        return Response(desk_schemas.ExplanationSerializer(found).data)

    @extend_schema(parameters=[desk_schemas.TimelineQuery], responses=MEMORIES)
    @action(detail=False)
    def timeline(self, request: Request, **kwargs: str) -> Response:
        """One mind's memories, of every audience."""
        query = self._read(desk_schemas.TimelineQuery)
        mind = self.inspection.find_mind(query.pop("npc", None))
        memories = search.filter_timeline(self.inspection, mind, **query)
        return self._answer_page(memories, desk_schemas.HeldMemorySerializer)

    @extend_schema(
        parameters=[desk_schemas.NotesQuery], responses=desk_schemas.LineSerializer(many=True)
    )
    @action(detail=False)
    def notebooks(self, request: Request, **kwargs: str) -> Response:
        """A character's five notebooks for a player, or its notes and profiles of a group."""
        query = self._read(desk_schemas.NotesQuery)
        mind = self.inspection.find_mind(query.pop("npc"))
        if "group" in query:
            query["group"] = self.inspection.find_group(query["group"])
        elif "player" not in query:
            raise Invalid("player", "Name a player or a group.")
        notes = self._read_page(notes_and_summaries.get_notes(mind, **query))
        described = notes_and_summaries.describe_notes(
            self.inspection, notes, by_player="group" in query
        )
        return self.get_paginated_response(desk_schemas.LineSerializer(described, many=True).data)

    @extend_schema(
        parameters=[desk_schemas.NpcQuery], responses=desk_schemas.LineSerializer(many=True)
    )
    @action(detail=False)
    def summaries(self, request: Request, **kwargs: str) -> Response:
        """One mind's summaries, of every conversation."""
        query = self._read(desk_schemas.NpcQuery)
        mind = self.inspection.find_mind(query.get("npc"))
        summaries = self._read_page(
            notes_and_summaries.get_summaries(self.inspection, mind, query.get("player"))
        )
        described = notes_and_summaries.describe_summaries(self.inspection, summaries)
        return self.get_paginated_response(desk_schemas.LineSerializer(described, many=True).data)

    @extend_schema(
        parameters=[desk_schemas.CharacterQuery], responses=desk_schemas.InnerLifeSerializer
    )
    @action(detail=False, url_path="inner-life")
    def inner_life(self, request: Request, **kwargs: str) -> Response:
        """Mood, trust, growth, goals, stream, scratchboards, and decisions with their weights."""
        query = self._read(desk_schemas.CharacterQuery)
        character = get_character(self.inspection.adventure.pk, query["npc"])
        life = character_state.read_character_state(self.inspection, character, query.get("player"))
        return Response(desk_schemas.InnerLifeSerializer(life).data)

    @extend_schema(
        parameters=[desk_schemas.KnowersQuery], responses=desk_schemas.KnowerSerializer(many=True)
    )
    @action(detail=False, url_path="who-knows")
    def who_knows(self, request: Request, **kwargs: str) -> Response:
        """Every mind, with what it knows of the matter."""
        knowers = search.find_knowers(
            self.inspection, self._read(desk_schemas.KnowersQuery)["search"]
        )
        return _answer_all(desk_schemas.KnowerSerializer(knowers, many=True))

    @extend_schema(
        parameters=[desk_schemas.TrialQuery], responses=desk_schemas.RecalledSerializer(many=True)
    )
    @action(detail=False)
    def recall(self, request: Request, **kwargs: str) -> Response:
        """What a line would bring to mind, with the parts of each score."""
        query = self._read(desk_schemas.TrialQuery)
        mind = self.inspection.find_mind(query.pop("npc", None))
        recalled = reply_explanation.try_recall(self.inspection, mind, **query)
        return _answer_all(desk_schemas.RecalledSerializer(recalled, many=True))

    @extend_schema(responses=desk_schemas.RumorSourceSerializer(many=True))
    @action(detail=False)
    def rumors(self, request: Request, **kwargs: str) -> Response:
        """The first-hand memories that were passed on."""
        sources = memory_sources.get_rumor_sources(self.inspection)
        return self._answer_page(sources, desk_schemas.RumorSourceSerializer)

    @extend_schema(responses=OverseenFiringSerializer(many=True))
    @action(detail=False)
    def triggers(self, request: Request, **kwargs: str) -> Response:
        """The triggers that have fired, each with the belief that fired it and its chain."""
        page = self.paginate_queryset(fired_triggers.get_firings(self.inspection)) or []
        found = [fired_triggers.describe_firing(self.inspection, firing) for firing in page]
        return self.get_paginated_response(found)

    @extend_schema(responses=desk_schemas.TraceSerializer)
    @action(detail=False, url_path=r"trace/(?P<memory_id>[0-9]{1,18})")
    def trace(self, request: Request, memory_id: str, **kwargs: str) -> Response:
        """What a memory rests on, and the path of its rumor."""
        memory = get_object_or_404(self.inspection.get_memories(), pk=memory_id)
        found = {
            "memory": memory,
            "sources": memory_sources.get_sources(self.inspection, memory),
            "rumor": memory_sources.trace_rumor(self.inspection, memory),
        }
        return Response(desk_schemas.TraceSerializer(found).data)

    @extend_schema(
        request=desk_schemas.SelectionSerializer, responses=desk_schemas.FalloutSerializer
    )
    @action(detail=False, methods=["post"])
    def fallout(self, request: Request, **kwargs: str) -> Response:
        """What would go along with these memories. Nothing is changed."""
        ids = self.read_body(desk_schemas.SelectionSerializer)["memories"]
        foreseen = forget_preview.preview_forgetting(self.inspection, self._find(ids))
        return Response(desk_schemas.FalloutSerializer(foreseen).data)

    @extend_schema(request=desk_schemas.MarkingSerializer, responses=MEMORIES)
    @action(detail=False, methods=["post"])
    def mark(self, request: Request, **kwargs: str) -> Response:
        """Forget, restore, pin or unpin memories: all of them, or none."""
        body = self.read_body(desk_schemas.MarkingSerializer)
        ids = body.pop("memories")
        edits.mark_memories(self.inspection, self._find(ids), **body)
        return self._answer_memories(ids)

    @extend_schema(request=desk_schemas.CorrectionsSerializer, responses=MEMORIES)
    @action(detail=False, methods=["post"])
    def correct(self, request: Request, **kwargs: str) -> Response:
        """Give memories new words. What was derived from the old ones is withdrawn."""
        body = self.read_body(desk_schemas.CorrectionsSerializer)
        texts = {each["id"]: each["text"] for each in body["memories"]}
        corrections = {memory: texts[memory.pk] for memory in self._find(list(texts))}
        edits.correct_memories(self.inspection, corrections, reason=body["reason"])
        return self._answer_memories(list(texts))

    @extend_schema(request=desk_schemas.PlantingSerializer, responses={201: MEMORIES})
    @action(detail=False, methods=["post"])
    def plant(self, request: Request, **kwargs: str) -> Response:
        """Give minds a memory, which with a `player` they use only with that player."""
        body = self._find_player(self.read_body(desk_schemas.PlantingSerializer))
        minds = [self.inspection.find_mind(npc) for npc in dict.fromkeys(body.pop("npcs"))]
        planted = edits.plant_memories(self.inspection, minds, **body)
        response = self._answer_memories([memory.pk for memory in planted])
        response.status_code = status.HTTP_201_CREATED
        return response

    def _read(self, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
        return self._find_player(self.read_query(serializer_class))

    def _find_player(self, given: dict[str, Any]) -> dict[str, Any]:
        if "player" not in given:
            return given
        return given | {"player": self.inspection.find_player(given["player"])}

    def _find(self, ids: list[int]) -> list[Memory]:
        return edits.find_memories(self.inspection, ids)

    def _read_page(self, rows: QuerySet[Any]) -> list[Any]:
        return list(self.paginate_queryset(rows) or [])

    def _answer_page(self, rows: QuerySet[Any], shape: type[serializers.Serializer]) -> Response:
        return self.get_paginated_response(shape(self._read_page(rows), many=True).data)

    def _answer_memories(self, ids: list[int]) -> Response:
        return _answer_all(desk_schemas.HeldMemorySerializer(self._find(ids), many=True))


def _answer_all(results: serializers.BaseSerializer) -> Response:
    return Response({"results": results.data, "next": None})
