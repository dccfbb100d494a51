from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from api.resources.base import ReachableField, Resource, Strict
from exchange.bundles import ImportOptions
from exchange.importing import describe_refusal, import_uploads, summarize
from exchange.limits import BadFile
from exchange.uploads import Upload


class ImportSerializer(Strict):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        help_text="A file or a ZIP of files. Repeat the field for several.",
    )
    world = ReachableField(
        access.get_editable_worlds,
        "slug",
        default=None,
        allow_null=True,
        help_text="With none, each file makes a new world.",
    )
    repeat = serializers.ChoiceField(
        ["update", "copy"], default=None, help_text="What to do with things imported before."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would be made.")
    use_model = serializers.BooleanField(
        default=False, help_text="Spend the estimated tokens on a chat's summaries."
    )


class Imports(Resource):
    parser_classes = (MultiPartParser,)
    serializer_class = ImportSerializer

    @extend_schema(responses={200: OpenApiTypes.OBJECT, 201: OpenApiTypes.OBJECT})
    def create(self, request: Request) -> Response:
        """Import each file, or preview it. `files` has the result of each, refusals included."""
        if not self.user.is_creator:
            raise PermissionDenied("Only a creator can import.")
        # Even into a named world: a file can bring a world of its own.
        access.require_world_maker(self.user)
        choices = self.read_body(ImportSerializer)
        uploads = [Upload(each.name, each.file) for each in choices.pop("file")]
        order = ImportOptions(self.user, **choices)
        outcomes = import_uploads(uploads, order)
        if refusal := describe_refusal(outcomes):
            raise BadFile(refusal)
        return Response(
            summarize(outcomes), status.HTTP_200_OK if order.dry_run else status.HTTP_201_CREATED
        )
