"""A persona's sprites and a world's backdrops, for their creator to set."""

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import backdrops
from api.resources.base import Strict
from api.resources.personas import WorldPart, read_base64
from personas import sprites
from personas.emotes import name_emote
from personas.models import Persona
from turns.errors import Invalid
from turns.models.players import NAME_LENGTH


class EmoteQuery(serializers.Serializer):
    emote = serializers.CharField(max_length=NAME_LENGTH)

    def validate_emote(self, emote: str) -> str:
        if named := name_emote(emote):
            return named
        raise ValidationError("Give a word, such as joy.")


class SpriteSerializer(Strict, EmoteQuery):
    image = serializers.CharField(help_text=f"In base64. {sprites.UPLOAD_RULE}")

    def validate_image(self, encoded: str) -> bytes:
        return sprites.encode_sprite(read_base64(encoded))


class PlaceQuery(serializers.Serializer):
    place = serializers.CharField(
        max_length=NAME_LENGTH,
        default=backdrops.ELSEWHERE,
        allow_blank=True,
        help_text="With none, it is the backdrop of every other place.",
    )


class BackdropSerializer(Strict, PlaceQuery):
    image = serializers.CharField(help_text=f"In base64. {backdrops.UPLOAD_RULE}")

    def validate_image(self, encoded: str) -> bytes:
        return backdrops.encode_backdrop(read_base64(encoded))


class PicturesSerializer(serializers.Serializer):
    paths = serializers.DictField(child=serializers.CharField(), help_text="By emote or place.")


class Sprites(WorldPart):
    serializer_class = PicturesSerializer

    def get_persona(self) -> Persona:
        return get_object_or_404(self.get_world().personas, slug=self.kwargs["npc"])

    @action(detail=False, url_path="sprites")
    def paths(self, request: Request, **route: str) -> Response:
        """List the persona's sprites."""
        pk = self.get_persona().pk
        return Response({"paths": sprites.locate_sprites(Persona.objects.filter(pk=pk))[pk]})

    @extend_schema(request=SpriteSerializer)
    @paths.mapping.put
    def set_sprite(self, request: Request, **route: str) -> Response:
        """Set the persona's sprite for one emote."""
        persona, body = self.get_persona(), self.read_body(SpriteSerializer)
        if sprites.set_sprites(persona, {body["emote"]: body["image"]}):
            raise Invalid("emote", sprites.TOO_MANY)
        return self.paths(request)

    @extend_schema(parameters=[EmoteQuery], responses={204: None})
    @paths.mapping.delete
    def remove_sprite(self, request: Request, **route: str) -> Response:
        """Remove the persona's sprite for one emote."""
        self.get_persona().sprites.filter(**self.read_query(EmoteQuery)).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


class Backdrops(WorldPart):
    serializer_class = PicturesSerializer

    @action(detail=False, url_path="backdrops")
    def paths(self, request: Request, **route: str) -> Response:
        """List the world's backdrops."""
        return Response({"paths": backdrops.locate_backdrops(self.get_world().pk)})

    @extend_schema(request=BackdropSerializer)
    @paths.mapping.put
    def set_backdrop(self, request: Request, **route: str) -> Response:
        """Set the backdrop of one place."""
        world, body = self.get_world(), self.read_body(BackdropSerializer)
        if backdrops.set_backdrops(world, {body["place"]: body["image"]}):
            raise Invalid("place", backdrops.TOO_MANY)
        return self.paths(request)

    @extend_schema(parameters=[PlaceQuery], responses={204: None})
    @paths.mapping.delete
    def remove_backdrop(self, request: Request, **route: str) -> Response:
        """Remove the backdrop of one place, spelled as the list spells it."""
        self.get_world().backdrops.filter(**self.read_query(PlaceQuery)).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
