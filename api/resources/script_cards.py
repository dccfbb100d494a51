"""The cards that a world's script has written in an adventure."""

from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.models import ScriptRun
from adventures.scripts import card_edits
from adventures.scripts.limits import CARD_CHARACTERS
from api.resources.base import Strict
from api.resources.scenes import AdventurePart


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False,
        allow_blank=True,
        trim_whitespace=False,
        max_length=CARD_CHARACTERS // 2,
        help_text=help_text,
    )


class ScriptCardChangeSerializer(Strict):
    entry = _text("What the narrator is told when one of its keys comes up.")
    description = _text("Notes, which only the script reads.")


class ScriptCardSerializer(ScriptCardChangeSerializer):
    id = serializers.CharField()
    title = serializers.CharField()
    keys = serializers.CharField(help_text="With commas between them.")
    type = serializers.CharField()


@extend_schema_serializer(many=False)
class ScriptCardsSerializer(serializers.Serializer):
    results = ScriptCardSerializer(many=True)
    next = serializers.CharField(default=None, allow_null=True, help_text="Always null.")


class ScriptCards(AdventurePart):
    queryset = ScriptRun.objects.none()
    serializer_class = ScriptCardsSerializer
    pagination_class = None
    lookup_url_kwarg = "card"
    lookup_value_regex = r"[\w.-]{1,40}"

    def list(self, request: Request, **kwargs: str) -> Response:
        """The cards that the script has added or changed, in its own order."""
        access.get_readable_adventure(self.user, self.adventure.pk)
        cards = card_edits.list_written(self.adventure, with_secrets=self._may_read_secrets())
        return Response(ScriptCardsSerializer({"results": cards}).data)

    @extend_schema(request=ScriptCardChangeSerializer, responses={204: None})
    def partial_update(self, request: Request, card: str, **kwargs: str) -> Response:
        """Change a card's entry or description, which is how many scripts are configured."""
        access.require_managing_owner(self.user, self.adventure)
        return self._edit(card, self.read_body(ScriptCardChangeSerializer))

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, card: str, **kwargs: str) -> Response:
        """Remove a card. The script may write it again."""
        access.require_managing_owner(self.user, self.adventure)
        return self._edit(card, None)

    def _edit(self, card_id: str, fields: dict[str, str] | None) -> Response:
        card_edits.edit_card(self.adventure, card_id, fields, with_secrets=self._may_read_secrets())
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _may_read_secrets(self) -> bool:
        return access.may_read_secrets(self.user, self.adventure.world)
