from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.sharing.viewers import Viewer
from api.resources.mind_base import Forgettable
from memory.models import Note, Notebook
from memory.notebooks import markdown_files
from memory.notebooks.selectors import get_open_notes
from moderation import edits
from moderation.inspection import Inspection
from personas.cast import get_character
from personas.conversations import Meeting
from turns.models import Player, Source
from turns.models.players import NAME_LENGTH
from turns.players import get_named


class NoteSerializer(serializers.ModelSerializer):
    text = serializers.SerializerMethodField(help_text="Empty if it is hidden.")
    hidden = serializers.SerializerMethodField(help_text="Tells of what the creator keeps secret.")
    at = serializers.DateTimeField(source="memory.at", read_only=True)
    turns = serializers.SerializerMethodField(help_text="The turns that it cites.")
    forgotten = serializers.BooleanField(source="provenance.forgotten", read_only=True)

    class Meta:
        model = Note
        fields = (
            *("id", "notebook", "text", "hidden", "at", "memory", "turns", "importance"),
            *("asked", "shelved", "by_model", "forgotten"),
        )

    def get_hidden(self, note: Note) -> bool:
        world = note.provenance.adventure.world
        return note.secret and not access.may_read_secrets(self.context["request"].user, world)

    def get_text(self, note: Note) -> str:
        return "" if self.get_hidden(note) else note.text

    def get_turns(self, note: Note) -> list[int]:
        cited = {source.cited.turn_id for source in note.provenance.sources.all()}
        return sorted(turn_id for turn_id in cited if turn_id)


class OwnerQuery(serializers.Serializer):
    adventure = serializers.UUIDField()
    npc = serializers.CharField(max_length=NAME_LENGTH)
    player_id = serializers.CharField(
        required=False, max_length=NAME_LENGTH, help_text="The caller's own player, unless given."
    )
    group = serializers.CharField(
        required=False, max_length=NAME_LENGTH, help_text="The notebooks as they are in that group."
    )


class NoteQuery(OwnerQuery):
    notebook = serializers.ChoiceField(Notebook.choices, required=False)
    forgotten = serializers.BooleanField(default=False, help_text="List these instead.")


class Notebooks(Forgettable):
    queryset = Note.objects.none()
    serializer_class = NoteSerializer

    def get_queryset(self) -> QuerySet[Note]:
        adventures = access.get_readable_adventures(self.user)
        return _with_sources(Note.objects.filter(thread__mind__adventure__in=adventures))

    def may_tend(self, viewer: Viewer, row: Note) -> bool:
        return super().may_tend(viewer, row) or row.player_id == viewer.player.pk

    @extend_schema(parameters=[NoteQuery])
    def list(self, request: Request) -> Response:
        """The lines of the five notebooks that a character keeps for a player."""
        query = self.read_query(NoteQuery)
        meeting, player = self._find_meeting(query)
        notes = get_open_notes(meeting.scope, player.pk, forgotten=query["forgotten"])
        if "notebook" in query:
            notes = notes.filter(notebook=query["notebook"])
        page = self.paginate_queryset(_with_sources(notes))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(
        parameters=[OwnerQuery], responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    @action(detail=False)
    def download(self, request: Request) -> FileResponse:
        """The five notebooks as Markdown files in a ZIP."""
        meeting, player = self._find_meeting(self.read_query(OwnerQuery))
        notes = get_open_notes(meeting.scope, player.pk)
        if not access.may_read_secrets(self.user, player.adventure.world):
            notes = notes.filter(secret=False)
        files = markdown_files.render_files(notes, str(meeting.character), str(player))
        name = slugify(f"{meeting.character} notebooks")
        return FileResponse(
            markdown_files.zip_files(files), as_attachment=True, filename=f"{name}.zip"
        )

    def mark(self, inspection: Inspection, row: Note, mark: edits.Mark, reason: str) -> None:
        edits.mark_note(inspection, row, mark, reason=reason)

    def _find_meeting(self, query: dict[str, Any]) -> tuple[Meeting, Player]:
        adventure = access.get_readable_adventure(self.user, query["adventure"])
        character = get_character(adventure.pk, query["npc"])
        own = adventure.players.filter(user=self.user)
        named = get_named(adventure.pk, query["player_id"]) if "player_id" in query else own
        player = get_object_or_404(named)
        if not Viewer.at_desk(self.user, adventure).may_read(player.audience):
            raise Http404
        group = None
        if "group" in query:
            group = get_object_or_404(player.groups, external_id=query["group"])
        return Meeting(character, player, group), player


def _with_sources(notes: QuerySet[Note]) -> QuerySet[Note]:
    sources = Prefetch("provenance__sources", Source.objects.select_related("cited"))
    notes = notes.select_related("thread", "memory")
    return notes.prefetch_related("provenance__adventure__world", sources)
