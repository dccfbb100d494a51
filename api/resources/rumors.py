"""What the characters have heard about the caller, for the Rumors view."""

from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from adventures import access
from api.resources.scenes import AdventurePart
from personas.beliefs.reputation import Reputation
from personas.cast import get_character
from turns.errors import Forbidden

TURNS_PER_PAGE = 10
LARGEST_ID = 2**63 - 1

EXAMPLE_HEARER = {
    "npc": "bram",
    "origin": "rumor",
    "heard_from": "marta",
    "chain": ["Odile", "Marta"],
    "hops": 1,
    "stance": "believed",
    "confidence": 0.8,
    "turn": 3,
}
EXAMPLE_NEWS = {"id": "41.7", "text": "Odile took the key.", "source": 12, "is_own": True}
EXAMPLE = {"turn": 4, "turns": 4, "action": "leave the inn", "next": None}
EXAMPLE |= {"results": [EXAMPLE_NEWS | {"hearers": [EXAMPLE_HEARER]}]}


class RumorsQuery(serializers.Serializer):
    turn = serializers.IntegerField(
        default=None, min_value=0, help_text="As it stood after this many of the caller's turns."
    )
    npc = serializers.CharField(default=None, help_text="Only what this character has heard.")
    before = serializers.IntegerField(
        default=None, min_value=1, max_value=LARGEST_ID, help_text="Only earlier sources."
    )
    source = serializers.IntegerField(  # type: ignore[assignment]
        default=None, min_value=1, max_value=LARGEST_ID, help_text="Only news from this turn id."
    )


class HearerSerializer(serializers.Serializer):
    npc = serializers.CharField()
    origin = serializers.CharField(help_text="witnessed, told or rumor.")
    heard_from = serializers.CharField(
        allow_null=True, help_text="The slug of the character who told it. A source has its own."
    )
    chain = serializers.ListField(
        child=serializers.CharField(), help_text="Its tellers, from its source on."
    )
    hops = serializers.IntegerField(help_text="How many times it was passed on to get here.")
    stance = serializers.CharField(help_text="believed, doubted, disbelieved or outdated.")
    confidence = serializers.FloatField(help_text="From 0 to 1.")
    turn = serializers.IntegerField(help_text="How many turns the caller had taken when it came.")


class NewsSerializer(serializers.Serializer):
    id = serializers.CharField()
    text = serializers.CharField()
    source = serializers.IntegerField(help_text="The id of the turn that it comes from.")  # type: ignore[assignment]
    is_own = serializers.BooleanField(help_text="That turn is the caller's own.")
    hearers = HearerSerializer(many=True)


class ReputationSerializer(serializers.Serializer):
    turn = serializers.IntegerField(help_text="The moment shown.")
    turns = serializers.IntegerField(help_text="How many turns the caller has taken.")
    action = serializers.CharField(help_text="The caller's words at that moment.")
    next = serializers.CharField(allow_null=True, help_text="The address of the next page.")
    results = NewsSerializer(many=True)


class Rumors(AdventurePart):
    serializer_class = ReputationSerializer

    @extend_schema(
        parameters=[RumorsQuery],
        examples=[OpenApiExample("A whisper that travelled", EXAMPLE, response_only=True)],
    )
    @action(detail=False)
    def rumors(self, request: Request, **kwargs: str) -> Response:
        """Who has heard what about the caller, the latest first. 403 if the world hides it."""
        if self.adventure.world and self.adventure.world.hide_rumors:
            raise Forbidden("This world keeps its rumors hidden.")
        query = self.read_query(RumorsQuery)
        hearer = get_character(self.adventure.pk, query["npc"]) if query["npc"] else None
        audiences = access.list_audiences(self.user, self.player)
        reputation = Reputation(self.player, audiences, query["turn"])
        if query["source"]:
            sources = [query["source"]]
        else:
            sources = reputation.find_sources(TURNS_PER_PAGE + 1, query["before"], hearer)

        page, following = sources[:TURNS_PER_PAGE], None
        if page != sources:
            following = replace_query_param(request.build_absolute_uri(), "before", page[-1])
        news = reputation.list_news(page)
        if hearer:
            news = [n for n in news if any(e.npc == hearer.persona.slug for e in n.hearers)]
        shown = {
            "turn": reputation.turn,
            "turns": reputation.turns,
            "action": reputation.read_action(),
            "next": following,
            "results": news,
        }
        return Response(self.get_serializer(shown).data)
