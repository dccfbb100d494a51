"""The cards that an adventure keeps by itself, and the strangers that it offers as characters."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access, strangers
from adventures.cards import kept
from adventures.models import NameChoice
from adventures.models.kept_cards import KEPT_TEXT_LIMIT
from api.resources.base import Strict
from api.resources.scenes import AdventurePart, NameQuery, NewcomerSerializer
from memory.models.mentions import KEY_LENGTH
from memory.scope import Scope
from personas.cast import get_character
from turns import players
from turns.models.players import NAME_LENGTH

MOST_CARDS = 500
MOST_LINES = 2 * kept.READ_MENTIONS
LINE_LIMIT = 400


class KeptCardQuery(serializers.Serializer):
    npc = serializers.SlugField(
        required=False, allow_unicode=True, help_text="Whose cards. By default the narrator's."
    )
    player_id = serializers.CharField(
        default=None,
        max_length=NAME_LENGTH,
        help_text="With whom the NPC is. By default you.",
    )


class KeptLineSerializer(Strict):
    id = serializers.IntegerField()
    text = serializers.CharField(
        required=False, allow_blank=True, max_length=LINE_LIMIT, help_text="Empty restores `claim`."
    )
    claim = serializers.CharField(read_only=True, help_text="The line as the story gave it.")
    struck = serializers.BooleanField(required=False, help_text="Left out of prompts.")


class KeptCardChangeSerializer(Strict):
    text = serializers.CharField(
        required=False, allow_blank=True, max_length=KEPT_TEXT_LIMIT, help_text="Your own words."
    )
    pinned = serializers.BooleanField(required=False, help_text="Sent without being named.")
    enabled = serializers.BooleanField(required=False)
    lines = serializers.ListField(child=KeptLineSerializer(), required=False, max_length=MOST_LINES)


class KeptCardSerializer(KeptCardChangeSerializer):
    key = serializers.CharField()
    title = serializers.CharField()

    def to_representation(self, card: kept.KeptCard) -> dict[str, Any]:
        return super().to_representation(vars(card.choice) | vars(card))


@extend_schema_serializer(many=False)
class KeptCardsSerializer(serializers.Serializer):
    results = KeptCardSerializer(many=True)
    next = serializers.CharField(default=None, allow_null=True, help_text="Always null.")


class StrangerSerializer(NameQuery):
    turns = serializers.SerializerMethodField(help_text="How many they would remember.")

    def get_turns(self, stranger: strangers.Stranger) -> int:
        return len(stranger.memory_ids)


@extend_schema_serializer(many=False)
class StrangersSerializer(serializers.Serializer):
    results = StrangerSerializer(many=True)
    next = serializers.CharField(default=None, allow_null=True, help_text="Always null.")


class DismissalSerializer(Strict, NameQuery):
    pass


class KeptCards(AdventurePart):
    queryset = NameChoice.objects.none()
    serializer_class = KeptCardsSerializer
    pagination_class = None
    lookup_url_kwarg = "key"
    lookup_value_regex = f"[0-9a-f]{{1,{KEY_LENGTH}}}"

    @extend_schema(parameters=[KeptCardQuery])
    def list(self, request: Request, **kwargs: str) -> Response:
        """The cards that one mind has, the latest first, whether or not `keeps_cards` is on."""
        return Response(KeptCardsSerializer({"results": self._read_cards()[:MOST_CARDS]}).data)

    @extend_schema(
        parameters=[KeptCardQuery], request=KeptCardChangeSerializer, responses=KeptCardSerializer
    )
    def partial_update(self, request: Request, key: str, **kwargs: str) -> Response:
        """Pin the card, switch it off, add to it or change its lines, for all who know them."""
        access.require_managing_owner(self.user, self.adventure)
        changes = self.read_body(KeptCardChangeSerializer)
        kept.change_card(self._get_card(key), **changes)
        return Response(KeptCardSerializer(self._get_card(key)).data)

    def _get_card(self, key: str) -> kept.KeptCard:
        for card in self._read_cards():
            if card.choice.key == key:
                return card
        raise Http404

    def _read_cards(self) -> Sequence[kept.KeptCard]:
        adventure = self.adventure
        access.get_readable_adventure(self.user, adventure.pk)
        query = self.read_query(KeptCardQuery)
        player = access.get_reading_player(self.user, adventure, query["player_id"])
        scope = Scope.in_public(adventure.narrator)
        but = [str(each) for each in (player, *players.get_story_players(adventure.pk))]
        if "npc" in query:
            character = get_character(adventure.pk, query["npc"])
            scope = Scope.alone_with(character.mind, player)
            but.append(str(character))
        with_secrets = access.may_read_secrets(self.user, adventure.world)
        return kept.list_cards(adventure, scope, but=but, with_secrets=with_secrets)


class Strangers(AdventurePart):
    queryset = NameChoice.objects.none()
    serializer_class = StrangersSerializer
    pagination_class = None

    def list(self, request: Request, **kwargs: str) -> Response:
        """Those whom the narration keeps naming, and who aren't characters yet."""
        access.get_readable_adventure(self.user, self.adventure.pk)
        offered = strangers.list_strangers(self.adventure)
        return Response(StrangersSerializer({"results": offered}).data)

    @extend_schema(request=NewcomerSerializer, responses={201: NewcomerSerializer})
    @action(detail=False, methods=["post"])
    def accept(self, request: Request, **kwargs: str) -> Response:
        """Make one a character, who remembers the scenes that they were in."""
        access.require_managing_owner(self.user, self.adventure)
        character = strangers.accept(self.adventure, **self.read_body(NewcomerSerializer))
        return Response(NewcomerSerializer(character.persona).data, status.HTTP_201_CREATED)

    @extend_schema(request=DismissalSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def dismiss(self, request: Request, **kwargs: str) -> Response:
        """Stop offering one."""
        access.require_managing_owner(self.user, self.adventure)
        strangers.dismiss(self.adventure, **self.read_body(DismissalSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)
