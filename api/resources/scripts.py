"""A world's script, for its creator to write."""

from django.db import transaction
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures.authoring import scripts
from adventures.models import Script, World
from adventures.models.scripts import PARTS
from api.resources.base import Strict
from api.resources.personas import WorldPart
from api.resources.versions import add_tag, require_unchanged


class ScriptSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Script
        fields = (*PARTS, "enabled")
        extra_kwargs = {
            **{part: {"trim_whitespace": False, "default": ""} for part in PARTS},
            "enabled": {"default": True},
        }


class Scripts(WorldPart):
    """Send the script's `ETag` as `If-Match`, and a change is refused if another came first."""

    serializer_class = ScriptSerializer

    @action(detail=False, url_path="scripts")
    def texts(self, request: Request, **route: str) -> Response:
        """Read the world's script."""
        return _show(scripts.get_script(self.get_world()))

    @texts.mapping.put
    def replace(self, request: Request, **route: str) -> Response:
        """Replace all four texts. The script then runs, unless `enabled` is false."""
        return self._save(partial=False)

    @texts.mapping.patch
    def change(self, request: Request, **route: str) -> Response:
        """Change some of the texts, or agree to an imported script with `enabled`."""
        return self._save(partial=True)

    def _save(self, *, partial: bool) -> Response:
        world, body = self.get_world(), ScriptSerializer(data=self.request.data, partial=partial)
        body.is_valid(raise_exception=True)
        texts = dict(body.validated_data)
        with transaction.atomic():
            World.objects.select_for_update().get(pk=world.pk)
            stored = scripts.get_script(world)
            require_unchanged(self.request, ScriptSerializer(stored).data)
            enabled = texts.pop("enabled", stored.enabled)
            return _show(scripts.save_script(world, texts, enabled=enabled, by=self.user))


def _show(script: Script) -> Response:
    return add_tag(Response(ScriptSerializer(script).data))
