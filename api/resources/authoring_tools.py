"""The creator's tools: the card tester, the check, forecasts of gossip, and drafts."""

from typing import Any

import pydantic
from django.contrib import messages
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.authoring import drafts, dry_run, gossip_forecast
from adventures.authoring.draft_schemas import Proposal
from adventures.authoring.world_check import Kind, get_budget_tokens, review_world
from api.resources.base import ReachableField, Resource, Strict
from api.resources.personas import WorldPart
from inference.tokens import count_tokens
from turns.errors import Invalid
from turns.models.log import TURN_TEXT_LIMIT

PREMISE_LENGTH = 4_000


class TrialSerializer(Strict):
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)
    npc = serializers.CharField(default=None, allow_null=True, help_text="Or else the narrator.")


class WhatIfSerializer(Strict):
    npc = serializers.CharField(help_text="Who learns it.")
    promised = serializers.BooleanField(default=False, help_text="They promised to keep it quiet.")


class FindingSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(Kind))
    subject = serializers.CharField()
    message = serializers.CharField()
    card = serializers.IntegerField(allow_null=True)
    persona = serializers.IntegerField(allow_null=True)


class FindingsSerializer(serializers.Serializer):
    findings = FindingSerializer(many=True)


class WorldTools(WorldPart):
    @extend_schema(request=TrialSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"], url_path="test-triggers")
    def test_triggers(self, request: Request, world: str) -> Response:
        """Show which cards a new adventure's first action would fire, and the prompt it makes."""
        found, body = self.get_world(), self.read_body(TrialSerializer)
        if body["npc"]:
            persona = get_object_or_404(found.personas, slug=body["npc"])
            line = dry_run.Line(by_player=True, text=body["text"])
            _, prompt = dry_run.try_dialogue(persona, [line], {}, by=self.user)
        else:
            prompt = dry_run.try_narration(found, body["text"], by=self.user)
        lore = [section for section in prompt.sections if section.name == "lore"]
        cards = [
            {"title": item.label, "why": item.why, "tokens": item.tokens, "sent": sent}
            for section in lore
            for sent, items in ((True, section.items), (False, section.dropped))
            for item in items
        ]
        return Response({"cards": cards, "prompt": prompt.describe()})

    @extend_schema(responses=FindingsSerializer)
    @action(detail=False)
    def check(self, request: Request, world: str) -> Response:
        """List cards that never or always fire, duplicates, and parts too long to fit."""
        findings = review_world(self.get_world(), by=self.user)
        return Response(FindingsSerializer({"findings": findings}).data)

    @extend_schema(request=WhatIfSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"], url_path="what-if")
    def what_if(self, request: Request, world: str) -> Response:
        """Estimate how likely each persona is to hear, sooner or later, what one of them learns."""
        found, body = self.get_world(), self.read_body(WhatIfSerializer)
        first = get_object_or_404(found.personas, slug=body["npc"])
        odds = gossip_forecast.forecast_news(found, first, promised=body["promised"])
        return Response({"hearers": [{"npc": k, **each._asdict()} for k, each in odds.items()]})


class DraftSerializer(Strict):
    NEEDS = {
        "card": ("world", "premise"),
        "persona": ("world", "premise"),
        "world": ("premise",),
        "names": ("adventure",),
    }

    kind = serializers.ChoiceField(list(NEEDS))
    premise = serializers.CharField(max_length=PREMISE_LENGTH, required=False)
    world = ReachableField(access.get_editable_worlds, "slug", required=False)
    adventure = ReachableField(access.get_overseen_adventures, "id", required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [field for field in self.NEEDS[attrs["kind"]] if field not in attrs]:
            raise serializers.ValidationError(dict.fromkeys(missing, "This field is required."))
        return attrs


class AcceptSerializer(Strict):
    world = ReachableField(access.get_editable_worlds, "slug", required=False)
    proposal = serializers.DictField(help_text="As it was drafted, with any changes.")


class TextsSerializer(Strict):
    texts = serializers.DictField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False)
    )


class Studio(Resource):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not access.is_author(self.user):
            raise PermissionDenied("Only a creator can use the studio.")

    @extend_schema(request=DraftSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def draft(self, request: Request) -> Response:
        """Have the model propose `{world, cards, personas, links}`. Nothing is saved."""
        body = self.read_body(DraftSerializer)
        match body["kind"]:
            case "card":
                proposal = drafts.draft_card(body["world"], body["premise"], by=self.user)
            case "persona":
                proposal = drafts.draft_persona(body["world"], body["premise"], by=self.user)
            case "world":
                proposal = drafts.draft_world(body["premise"], by=self.user)
            case _:
                proposal = drafts.draft_recurring_name_cards(body["adventure"], by=self.user)
        return Response(proposal.model_dump())

    @extend_schema(request=AcceptSerializer, responses={201: OpenApiTypes.OBJECT})
    @action(detail=False, methods=["post"])
    def accept(self, request: Request) -> Response:
        """Save a proposal: in `world`, or as the new world that it proposes."""
        body = self.read_body(AcceptSerializer)
        try:
            proposal = Proposal.model_validate(body["proposal"])
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"]))
            raise Invalid(field, f"{field}: {fault['msg']}.") from error
        if "world" not in body:
            access.require_world_maker(self.user)
        world = drafts.save_proposal(proposal, body.get("world"), by=self.user)
        warnings = [
            f"The link from {link.teller} to {link.hearer} wasn't saved, "
            "because it doesn't join two of the accepted personas."
            for link in drafts.find_loose_links(proposal)
        ]
        if self.user.grant.token_id is None:
            # The studio opens the world's page next, which shows these.
            messages.success(request, f"Saved the draft in “{world}”.")
            for warning in warnings:
                messages.warning(request, warning)
        saved = {"id": world.pk, "slug": world.slug, "warnings": warnings}
        return Response(saved, status.HTTP_201_CREATED)

    @extend_schema(request=TextsSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def tokens(self, request: Request) -> Response:
        """Count each text as a prompt would, beside the context length of a new adventure."""
        texts = self.read_body(TextsSerializer)["texts"]
        counts = {name: count_tokens(text) for name, text in texts.items()}
        return Response({"tokens": counts, "budget_tokens": get_budget_tokens()})
