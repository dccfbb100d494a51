"""How a world's script has failed in play, for its creator."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models import ScriptRun
from adventures.scripts.reports import list_failures
from api.resources.personas import WorldPart


class ScriptFailureSerializer(serializers.Serializer):
    text_name = serializers.CharField(help_text="`library`, `input`, `context` or `output`.")
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()
    description = serializers.CharField(help_text="All three in one line.")
    at = serializers.DateTimeField(help_text="When it last happened.")


@extend_schema_serializer(many=False)
class ScriptFailuresSerializer(serializers.Serializer):
    results = ScriptFailureSerializer(many=True)
    next = serializers.CharField(default=None, allow_null=True, help_text="Always null.")


class ScriptErrors(WorldPart):
    queryset = ScriptRun.objects.none()
    serializer_class = ScriptFailuresSerializer
    pagination_class = None

    def list(self, request: Request, **route: str) -> Response:
        """The latest errors of the script as it now is, in any adventure."""
        failures = list_failures(self.get_world(), access.get_readable_adventures(self.user))
        return Response(ScriptFailuresSerializer({"results": failures}).data)
