from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.sharing.viewers import Viewer
from api.resources.mind_base import CorrectionSerializer, Forgettable, MindQuery
from inference.prompts import describe_hidden
from inference.tokens import count_tokens
from memory.models import Memory, Mind
from memory.recall.search import MAX_HITS, Cue, recall
from memory.recent_history import MemoryRow
from memory.scope import Scope
from memory.summaries.journal import phrase_row
from moderation import corrections_at_risk, edits
from moderation.inspection import Inspection
from moderation.search import match_origin
from personas.models import Rumor
from turns.audience import PLAYER_PREFIX
from turns.models import Player
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH
from turns.players import get_audiences, get_named

SEARCH_RESULTS = 50
_LOOKUPS = {
    "pinned": "pinned",
    "since": "at__gte",
    "until": "at__lte",
    "min_importance": "importance__gte",
}


def is_hidden(memory: Memory) -> bool:
    """Say whether a memory is secret, and its query didn't mark it `revealed` to the caller."""
    return memory.secret and not getattr(memory, "revealed", False)


class TellerSerializer(serializers.Serializer):
    slug = serializers.CharField(allow_null=True, help_text="Null for a player or other speaker.")
    name = serializers.CharField()


class MemorySerializer(serializers.ModelSerializer):
    line = serializers.SerializerMethodField(help_text="How it reads in a prompt.")
    ref = serializers.CharField(source="turn.ref", default="", read_only=True)
    forgotten = serializers.BooleanField(source="provenance.forgotten", read_only=True)
    private = serializers.BooleanField(
        default=False, read_only=True, help_text="It is kept for one player alone."
    )
    heard_from = serializers.SerializerMethodField(help_text="The slug of who told a rumor.")
    short_line = serializers.SerializerMethodField(help_text="The gist, with who spoke.")
    confidence = serializers.SerializerMethodField(help_text="From 0 to 1. It falls at each hop.")
    chain = serializers.SerializerMethodField(help_text="A rumor's tellers, from its source on.")

    class Meta:
        model = Memory
        fields = (
            *("id", "text", "line", "gist", "short_line"),
            *("origin", "heard_from", "speaker", "turn", "ref"),
            *("position", "at", "place", "importance", "pinned", "forgotten"),
            *("confidence", "chain", "secret", "private"),
        )

    def to_representation(self, memory: Memory) -> dict[str, Any]:
        shown = super().to_representation(memory)
        if is_hidden(memory):
            stand_in = describe_hidden(count_tokens(memory.text))
            shown |= dict.fromkeys(("text", "line", "gist", "short_line"), stand_in)
            shown["speaker"] = ""  # For something read, it names the card.
        return shown

    def get_line(self, memory: Memory) -> str:
        recollection = MemoryRow(*(getattr(memory, name) for name in MemoryRow._fields))
        return recollection.line.removeprefix("> ")

    def get_short_line(self, memory: Memory) -> str:
        return phrase_row(memory)

    def get_heard_from(self, memory: Memory) -> str | None:
        return rumor.teller_slug if (rumor := _get_rumor(memory)) else None

    def get_confidence(self, memory: Memory) -> float:
        return rumor.confidence if (rumor := _get_rumor(memory)) else 1.0

    @extend_schema_field(TellerSerializer(many=True))
    def get_chain(self, memory: Memory) -> list[dict[str, str | None]]:
        return rumor.chain if (rumor := _get_rumor(memory)) else []


class MemoryDetailSerializer(MemorySerializer):
    corrections_at_risk = serializers.SerializerMethodField(
        help_text="What leaves the prompts if this is corrected, forgotten or restored."
    )

    class Meta:
        model = Memory
        fields = (*MemorySerializer.Meta.fields, "corrections_at_risk")

    def get_corrections_at_risk(self, memory: Memory) -> list[str]:
        return corrections_at_risk.list_for_memories([memory])


def _get_rumor(memory: Memory) -> Rumor | None:
    return getattr(memory, "rumor", None) if memory.origin == Memory.Origin.RUMOR else None


class MemoryQuery(MindQuery):
    search = serializers.CharField(
        required=False, max_length=TURN_TEXT_LIMIT, help_text="Gives one page, best first."
    )
    origin = serializers.ChoiceField(Memory.Origin.choices, required=False)
    pinned = serializers.BooleanField(required=False)
    forgotten = serializers.BooleanField(default=False, help_text="List these instead.")
    since = serializers.DateTimeField(required=False)
    until = serializers.DateTimeField(required=False)
    min_importance = serializers.FloatField(required=False, min_value=0, max_value=1)
    player_id = serializers.CharField(
        required=False,
        max_length=NAME_LENGTH,
        help_text="Only what concerns this player and they may see, with no secrets.",
    )
    mine = serializers.BooleanField(default=False, help_text="The same, for your own player.")
    as_player = serializers.BooleanField(
        default=False, help_text="Leave out what you may read only as a moderator."
    )


class Memories(Forgettable):
    queryset = Memory.objects.none()

    def get_serializer_class(self) -> type[MemorySerializer]:
        return MemorySerializer if self.action == "list" else MemoryDetailSerializer

    def get_queryset(self) -> QuerySet[Memory]:
        readable = access.get_readable_worlds(self.user).filter(
            pk=OuterRef("mind__adventure__world")
        )
        return (
            Memory.objects.filter(mind__adventure__in=access.get_readable_adventures(self.user))
            .exclude(Q(text="") | Q(origin=Memory.Origin.GLIMPSED))
            .annotate(revealed=Q(Exists(readable)) | Q(mind__adventure__world__isnull=True))
            .annotate(private=Q(thread__audience__startswith=PLAYER_PREFIX))
            .select_related("mind", "turn", "provenance", "rumor")
        )

    @extend_schema(parameters=[MemoryQuery])
    def list(self, request: Request) -> Response:
        """One mind's valid memories."""
        query = self.read_query(MemoryQuery)
        mind = self.find_mind(query)
        viewer = (Viewer if query["as_player"] else Viewer.at_desk)(self.user, mind.adventure)
        memories = self.get_queryset().filter(
            viewer.reads("thread__audience"),
            mind=mind,
            **{lookup: query[name] for name, lookup in _LOOKUPS.items() if name in query},
        )
        if "origin" in query:
            memories = memories.filter(match_origin(query["origin"]))
        scope = Scope(mind.pk, tuple(filter(viewer.may_read, Scope.of_whole(mind).audiences)))
        if query["mine"] or "player_id" in query:
            if (player := self._find_player(mind, query)) is None:
                return Response({"results": [], "next": None})
            scope = Scope(mind.pk, tuple(get_audiences(player)))
            theirs = Q(turn__player=player) | Q(rumor__player=player)
            memories = memories.filter(
                theirs | Q(thread__audience=player.audience),
                thread__audience__in=scope.audiences,
                secret=False,
            )
        if query["forgotten"]:
            memories = memories.filter(provenance__forgotten=True).exclude(turn__active=False)
        else:
            memories = memories.filter(valid=True)
        if "search" not in query:
            page = self.paginate_queryset(memories)
            return self.get_paginated_response(self.get_serializer(page, many=True).data)

        # The filters come after the ranking, so it has to reach past one page.
        hits = recall(scope, Cue(query["search"]), limit=MAX_HITS, matches_only=True)
        readable = memories.filter(Q(secret=False) | Q(revealed=True))
        found = readable.in_bulk([hit.memory.id for hit in hits])
        best = [hit for hit in hits if hit.memory.id in found][:SEARCH_RESULTS]
        results = [
            {**self.get_serializer(found[hit.memory.id]).data, "why": hit.why} for hit in best
        ]
        return Response({"results": results, "next": None})

    def _find_player(self, mind: Mind, query: dict[str, Any]) -> Player | None:
        if "player_id" in query:
            return get_named(mind.adventure_id, query["player_id"]).first()
        return Player.objects.filter(user=self.user, adventure=mind.adventure_id).first()

    @extend_schema(request=CorrectionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        memory, body = self.get_object(), self.read_body(CorrectionSerializer)
        inspection, reason = self.inspect(memory.mind), body["reason"]
        if "text" in body:
            edits.correct_memories(inspection, {memory: body["text"]}, reason=reason)
        if body.get("pinned", memory.pinned) != memory.pinned:
            mark = edits.Mark.PIN if body["pinned"] else edits.Mark.UNPIN
            edits.mark_memories(inspection, [memory], mark, reason=reason)
        return self.retrieve(request)

    def mark(self, inspection: Inspection, row: Memory, mark: edits.Mark, reason: str) -> None:
        edits.mark_memories(inspection, [row], mark, reason=reason)
