"""Version history, reverting, and `ETag` checks against conflicting edits."""

import json
from hashlib import sha256
from http import HTTPStatus
from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures.authoring import version_history
from api.resources.base import Resource, Strict
from turns.errors import Conflict

TAG_LENGTH = 32


class StaleEdit(Conflict):
    status = HTTPStatus.PRECONDITION_FAILED
    code = "edit_conflict"


class ChangeSerializer(serializers.Serializer):
    field = serializers.CharField()
    old = serializers.JSONField()
    new = serializers.JSONField()


class VersionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    by = serializers.CharField(allow_null=True)
    reason = serializers.CharField()
    changes = ChangeSerializer(many=True)


class RevertSerializer(Strict):
    version = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


class Versioned(Resource, viewsets.ModelViewSet):
    """Send a thing's `ETag` as `If-Match`, and a change is refused if another came first."""

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return add_tag(super().retrieve(request, *args, **kwargs))

    @transaction.atomic
    def update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        subject = self.get_object()
        type(subject).objects.select_for_update().get(pk=subject.pk)
        if "If-Match" in request.headers:
            require_unchanged(request, self.get_serializer(self.get_object()).data)
        return add_tag(super().update(request, *args, **kwargs))

    @extend_schema(responses=VersionSerializer(many=True))
    @action(detail=True)
    def history(self, request: Request, **route: str) -> Response:
        """List its versions, with who changed what."""
        subject = self.get_object()
        records = self.paginate_queryset(version_history.get_records(subject)) or []
        versions = version_history.describe_versions(subject, records)
        return self.get_paginated_response(VersionSerializer(versions, many=True).data)

    @extend_schema(request=RevertSerializer)
    @action(detail=True, methods=["post"])
    def revert(self, request: Request, **route: str) -> Response:
        """Put back the words of an earlier version, as a new one."""
        subject = self.get_object()
        version_history.revert(subject, self.read_body(RevertSerializer)["version"])
        return add_tag(Response(self.get_serializer(subject).data))


def require_unchanged(request: Request, shown: Any) -> None:
    """Refuse a request whose `If-Match` isn't the tag of what would be shown now."""
    seen = request.headers.get("If-Match", "*")
    if seen != "*" and seen != _compute_tag(shown):
        raise StaleEdit("Someone has changed this since you read it. Nothing was saved.")


def _compute_tag(shown: Any) -> str:
    digest = sha256(json.dumps(shown, sort_keys=True, default=str).encode())
    return f'"{digest.hexdigest()[:TAG_LENGTH]}"'


def add_tag(response: Response) -> Response:
    response["ETag"] = _compute_tag(response.data)
    return response


class TouchedAdventureSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()


class ReachSerializer(serializers.Serializer):
    named = TouchedAdventureSerializer(many=True)
    others = serializers.IntegerField(help_text="How many more adventures there are.")
