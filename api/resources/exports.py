"""Downloads. Each holds only what its caller may see."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request

from adventures import access
from api.resources.base import Resource
from exchange import exporting


class ExportQuery(serializers.Serializer):
    persona = serializers.CharField(default="", help_text="Its slug, for a character card.")


class AnyAccept(DefaultContentNegotiation):
    """The format in the path settles the media type, whatever `Accept` asks for."""

    def get_accept_list(self, request: Request) -> list[str]:
        return ["*/*"]


describe_download = extend_schema(
    parameters=[
        ExportQuery,
        OpenApiParameter("name", str, OpenApiParameter.PATH, enum=exporting.FORMAT_NAMES),
    ],
    responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
)


class Exports(Resource):
    content_negotiation_class = AnyAccept
    lookup_field = "name"
    lookup_value_regex = r"[-\w]+"

    def send(self, home: exporting.Home, name: str) -> HttpResponse:
        exported = exporting.export(home, name, maker=self.user, **self.read_query(ExportQuery))
        headers = {
            "Content-Disposition": content_disposition_header(True, exported.file_name),
            "Cache-Control": "no-store",
        }
        return HttpResponse(exported.content, exported.media_type, headers=headers)


class WorldExports(Exports):
    @describe_download
    def retrieve(self, request: Request, world: str, name: str) -> HttpResponse:
        """Download the world as an archive, its cards, or one of its personas."""
        return self.send(get_object_or_404(access.get_playable_worlds(self.user), slug=world), name)


class AdventureExports(Exports):
    @describe_download
    def retrieve(self, request: Request, adventure_id: str, name: str) -> HttpResponse:
        """Download the adventure as an archive, its story, its cards, or one of its personas."""
        return self.send(access.get_readable_adventure(self.user, adventure_id), name)
