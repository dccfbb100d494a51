"""Base views for memories, notebook lines and summaries: who may read and change them."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models.moderation import REASON_LENGTH
from adventures.sharing.viewers import Viewer
from api.resources.base import Resource, Strict
from memory.models import Mind
from moderation.edits import Mark
from moderation.inspection import Inspection
from personas.cast import get_character
from turns.errors import Forbidden


class MindQuery(serializers.Serializer):
    adventure = serializers.UUIDField()
    npc = serializers.CharField(required=False, help_text="The narrator, unless given.")


class ReasonSerializer(Strict):
    reason = serializers.CharField(
        default="", allow_blank=True, max_length=REASON_LENGTH, help_text="For the audit log."
    )


class CorrectionSerializer(ReasonSerializer):
    text = serializers.CharField(required=False)
    pinned = serializers.BooleanField(required=False)


class MindResource(Resource, mixins.RetrieveModelMixin):
    """Rows that belong to a thread, and so to one audience."""

    def inspect(self, mind: Mind) -> Inspection:
        return Inspection(self.user, mind.adventure)

    def check_object_permissions(self, request: Request, obj: Any) -> None:
        viewer = self.inspect(obj.thread.mind).viewer
        if not viewer.may_read(obj.thread.audience):
            raise Http404
        if request.method not in SAFE_METHODS and not self.may_tend(viewer, obj):
            raise Forbidden("A guest can change only what characters keep for them alone.")

    def may_tend(self, viewer: Viewer, row: Any) -> bool:
        return viewer.may_tend(row.thread.audience)

    def find_mind(self, query: dict[str, Any]) -> Mind:
        adventure = access.get_readable_adventure(self.user, query["adventure"])
        return (
            get_character(adventure.pk, query["npc"]).mind if "npc" in query else adventure.narrator
        )


class Forgettable(MindResource):
    """Rows that can be forgotten, and brought back."""

    def mark(self, inspection: Inspection, row: Any, mark: Mark, reason: str) -> None:
        raise NotImplementedError

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def forget(self, request: Request, pk: str) -> Response:
        """Forget it, with all that derives from it.

        Either takes its turn out of that mind, and a notebook line those that repeat it too.
        """
        return self._mark_and_show(Mark.FORGET)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """Bring back what was forgotten."""
        return self._mark_and_show(Mark.RESTORE)

    def _mark_and_show(self, mark: Mark) -> Response:
        row, body = self.get_object(), self.read_body(ReasonSerializer)
        self.mark(self.inspect(row.thread.mind), row, mark, body["reason"])
        return self.retrieve(self.request)
