"""A world's cast, secrets and all, for its creator to write."""

from base64 import b64decode
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from adventures.authoring import deletion, dry_run
from adventures.models import World
from api.resources.base import Resource, Strict
from api.resources.versions import ReachSerializer, Versioned
from personas import authoring, portraits
from personas.models import Breach, Persona, Portrait
from prose.regex_scripts import SCRIPTS_LIMIT, find_faults
from turns.models.log import TURN_TEXT_LIMIT

MOST_LINES = 60
MOST_SLUGS = 1_000


class PersonaSerializer(Strict, serializers.ModelSerializer):
    locked_by = serializers.StringRelatedField[Any]()
    portrait = serializers.SerializerMethodField()
    regex_scripts = serializers.ListField(
        child=serializers.JSONField(),
        required=False,
        max_length=SCRIPTS_LIMIT,
        help_text="Rules that find and replace text, each with SillyTavern's fields.",
    )

    class Meta:
        model = Persona
        exclude = ("world", "adventure")

    def get_portrait(self, persona: Persona) -> str | None:
        version = getattr(persona, "portrait_version", None)
        return reverse("portrait", args=[persona.pk, version]) if version else None

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Put changed scripts into `extras`, where they are kept."""
        stored = self.instance if isinstance(self.instance, Persona) else Persona()
        if (scripts := fields.pop("regex_scripts", stored.regex_scripts)) != stored.regex_scripts:
            if faults := list(find_faults(scripts)):
                raise serializers.ValidationError({"regex_scripts": faults})
            changed = Persona(extras=fields.get("extras", stored.extras))
            changed.regex_scripts = scripts
            fields["extras"] = changed.extras
        return fields

    def validate_slug(self, slug: str) -> str:
        if isinstance(self.instance, Persona):
            if slug != self.instance.slug:
                raise serializers.ValidationError("Cards and games know a persona by its slug.")
        elif self.context["view"].get_queryset().filter(slug=slug).exists():
            raise serializers.ValidationError("This world already has a persona with that slug.")
        return slug


class TraitsSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Persona
        fields = Persona.TRAITS
        extra_kwargs = {"name": {"required": False}, "archetype": {"required": False}}


class ChatLineSerializer(Strict):
    by_player = serializers.BooleanField()
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)


class TestChatSerializer(Strict):
    text = serializers.CharField(max_length=TURN_TEXT_LIMIT)
    earlier = serializers.ListField(child=ChatLineSerializer(), max_length=MOST_LINES, default=list)
    traits = TraitsSerializer(default=dict, help_text="To try in place of the saved ones.")


class LocksSerializer(Strict):
    slugs = serializers.ListField(child=serializers.CharField(), max_length=MOST_SLUGS)
    locked = serializers.BooleanField()


def read_base64(encoded: str) -> ContentFile:
    try:
        return ContentFile(b64decode(encoded))
    except ValueError as error:
        raise ValidationError("That isn't base64.") from error


class PortraitSerializer(Strict):
    image = serializers.CharField(help_text=f"In base64. {portraits.UPLOAD_RULE}")

    def validate_image(self, encoded: str) -> bytes:
        return portraits.encode_portrait(read_base64(encoded))


class BreachSerializer(serializers.ModelSerializer):
    npc = serializers.CharField(source="character.persona.slug")

    class Meta:
        model = Breach
        fields = ("id", "npc", "rule", "evidence", "text", "fell_back", "at")


class WorldPart(Resource):
    def get_world(self) -> World:
        reads = self.request.method in SAFE_METHODS
        worlds = access.get_readable_worlds if reads else access.get_editable_worlds
        return get_object_or_404(worlds(self.user), slug=self.kwargs["world"])


class Personas(WorldPart, Versioned):
    """A locked persona's traits can be changed only by a request that also unlocks it."""

    queryset = Persona.objects.none()
    serializer_class = PersonaSerializer
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[Persona]:
        personas = self.get_world().personas.select_related("locked_by")
        return personas.annotate(portrait_version=F("portrait__version"))

    @transaction.atomic
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        # Two requests for one slug take turns.
        World.objects.select_for_update().get(pk=self.get_world().pk)
        return super().create(request, *args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        persona = serializer.instance = Persona(world=self.get_world(), **serializer.validated_data)
        authoring.mark_lock(persona, persona.locked, by=self.user)
        persona.save()

    def perform_update(self, serializer: Any) -> None:
        persona, changes = serializer.instance, serializer.validated_data
        locked = changes.get("locked", persona.locked)
        if locked != persona.locked:
            authoring.mark_lock(persona, locked, by=self.user)
        else:
            authoring.require_unlocked(persona, changes)
        serializer.save()

    def perform_destroy(self, instance: Persona) -> None:
        deletion.delete_persona(instance, by=self.user)

    @extend_schema(responses=ReachSerializer)
    @action(detail=True)
    def reach(self, request: Request, **route: str) -> Response:
        """List the adventures that would keep a copy of the persona if it were deleted."""
        personas = Persona.objects.filter(pk=self.get_object().pk)
        return Response(
            ReachSerializer(deletion.find_affected_adventures(personas, asker=self.user)).data
        )

    @extend_schema(request=PortraitSerializer)
    @action(detail=True, methods=["put"])
    def portrait(self, request: Request, **route: str) -> Response:
        """Set the persona's portrait."""
        portraits.set_portrait(self.get_object(), self.read_body(PortraitSerializer)["image"])
        return self.retrieve(request)

    @extend_schema(responses={204: None})
    @portrait.mapping.delete
    def remove_portrait(self, request: Request, **route: str) -> Response:
        """Remove the persona's portrait."""
        Portrait.objects.filter(persona=self.get_object()).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=TestChatSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=True, methods=["post"], url_path="test-chat")
    def test_chat(self, request: Request, **route: str) -> Response:
        """Have the persona answer as in a private chat. Nothing is stored."""
        persona, body = self.get_object(), self.read_body(TestChatSerializer)
        lines = [dry_run.Line(**line) for line in body["earlier"]]
        lines.append(dry_run.Line(by_player=True, text=body["text"]))
        reply = dry_run.chat_with(persona, lines, body["traits"], by=self.user)
        caught = [each._asdict() for each in reply.caught]
        return Response(asdict(reply.speech) | {"caught": caught})


class Locks(WorldPart):
    @extend_schema(request=LocksSerializer, responses={200: OpenApiTypes.OBJECT})
    def create(self, request: Request, world: str) -> Response:
        """Lock or unlock several personas, and list those that it changed."""
        personas, body = self.get_world().personas, self.read_body(LocksSerializer)
        chosen = personas.filter(slug__in=body["slugs"])
        if unknown := set(body["slugs"]) - {persona.slug for persona in chosen}:
            raise serializers.ValidationError({"slugs": f"There is no persona {min(unknown)}."})
        changed = authoring.set_locks(chosen, body["locked"], by=self.user)
        return Response({"changed": [persona.slug for persona in changed]})


class Breaches(WorldPart, mixins.ListModelMixin):
    """Replies that broke character, in those of the world's adventures that the caller may read."""

    queryset = Breach.objects.none()
    serializer_class = BreachSerializer

    def get_queryset(self) -> QuerySet[Breach]:
        return Breach.objects.filter(
            character__persona__world=self.get_world(),
            character__adventure__in=access.get_overseen_adventures(self.user),
        ).select_related("character__persona")
