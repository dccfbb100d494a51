"""The claims that a character holds, and how far it believes each."""

from dataclasses import replace

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.sharing.viewers import Viewer
from api.resources.base import Resource
from inference.prompts import describe_hidden
from inference.tokens import count_tokens
from memory.models import Memory
from personas.beliefs.selectors import keep_believing, list_beliefs_in
from personas.cast import get_character
from turns.audience import EVERYONE
from turns.models.players import NAME_LENGTH
from turns.players import get_audiences, get_named


class BeliefQuery(serializers.Serializer):
    adventure = serializers.UUIDField()
    npc = serializers.CharField()
    player_id = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=NAME_LENGTH,
        help_text="Go only by what is public, or is known with this player.",
    )


class BeliefSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Unique among one character's beliefs.")
    text = serializers.CharField()
    kind = serializers.CharField(help_text="fact, secret, event, promise or question.")
    origin = serializers.CharField(help_text="witnessed, told, rumor or authored.")
    chain = serializers.ListField(
        child=serializers.CharField(), help_text="Its tellers, from its source on."
    )
    confidence = serializers.FloatField(help_text="From 0 to 1.")
    stance = serializers.CharField(help_text="believed, doubted, disbelieved or outdated.")
    memory = serializers.IntegerField(source="memory_id", help_text="Forget this to forget it.")
    turn = serializers.IntegerField(
        source="turn_id", allow_null=True, help_text="The last turn when it came."
    )


class Beliefs(Resource):
    queryset = Memory.objects.none()
    serializer_class = BeliefSerializer

    @extend_schema(parameters=[BeliefQuery])
    def list(self, request: Request) -> Response:
        """One character's beliefs. `limit` counts memories, and one may hold several."""
        query = self.read_query(BeliefQuery)
        adventure = access.get_readable_adventure(self.user, query["adventure"])
        character, viewer = (
            get_character(adventure.pk, query["npc"]),
            Viewer.at_desk(self.user, adventure),
        )
        memories = Memory.objects.filter(viewer.reads("thread__audience"), mind=character.mind_id)
        audiences = None
        if query.get("player_id"):
            player = get_named(adventure.pk, query["player_id"]).first()
            audiences = [*filter(viewer.may_read, get_audiences(player) if player else [EVERYONE])]
            memories = memories.filter(thread__audience__in=audiences)
        page = self.paginate_queryset(keep_believing(memories).only("pk")) or []
        beliefs = list_beliefs_in([memory.pk for memory in page], audiences)
        if not access.may_read_secrets(self.user, adventure.world):
            beliefs = [
                replace(each, text=describe_hidden(count_tokens(each.text)))
                if each.secret
                else each
                for each in beliefs
            ]
        return self.get_paginated_response(self.get_serializer(beliefs, many=True).data)
