"""A world's script, for its creator to write, test and take back."""

from typing import Any

from django.db import transaction
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures.authoring import script_bench, script_history, scripts
from adventures.models import Script, World
from adventures.models.scripts import HOOKS, PARTS, SCRIPT_LIMIT
from adventures.scripts import limits
from adventures.scripts.values import ScriptCard, Texts
from api.resources.base import Strict
from api.resources.personas import WorldPart
from api.resources.versions import RevertSerializer, StaleEdit, add_tag, require_unchanged


def _make_text_field(longest: int, **options: Any) -> serializers.CharField:
    return serializers.CharField(
        max_length=longest, allow_blank=True, trim_whitespace=False, **options
    )


class ScriptSerializer(Strict, serializers.ModelSerializer):
    version = serializers.IntegerField(read_only=True, help_text="0 until a text is saved.")
    based_on = serializers.IntegerField(
        write_only=True,
        required=False,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The `version` that you edited. A text that was changed since isn't replaced.",
    )

    class Meta:
        model = Script
        fields = (*PARTS, "enabled", "version", "based_on")
        extra_kwargs = {
            **{part: {"trim_whitespace": False, "default": ""} for part in PARTS},
            "enabled": {"default": True},
        }


class ScriptLineSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    kind = serializers.CharField(help_text="`removed` or `added`.")
    text = serializers.CharField()


class ScriptChangeSerializer(serializers.Serializer):
    field = serializers.CharField()
    lines = ScriptLineSerializer(many=True)
    more = serializers.IntegerField(help_text="How many more lines changed.")


class ScriptVersionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    by = serializers.CharField(allow_null=True)
    reason = serializers.CharField()
    changes = ScriptChangeSerializer(many=True)


class SampleCardSerializer(Strict):
    id = serializers.CharField(max_length=40)
    keys = _make_text_field(limits.CARD_CHARACTERS, default="")
    entry = _make_text_field(limits.CARD_CHARACTERS, default="")
    type = _make_text_field(limits.CARD_CHARACTERS, default="")
    title = _make_text_field(limits.CARD_CHARACTERS, default="")
    description = _make_text_field(limits.CARD_CHARACTERS, default="")

    def validate(self, attrs: dict[str, str]) -> ScriptCard:
        return ScriptCard(**attrs)


class SampleTurnSerializer(Strict):
    text = _make_text_field(limits.CONTEXT_CHARACTERS)
    type = serializers.CharField(default="continue", help_text="Such as `do`, `say` or `story`.")


class ScriptTrialSerializer(Strict):
    """Any of the four texts that is given is run in place of the saved one."""

    hook = serializers.ChoiceField(HOOKS)
    text = _make_text_field(limits.CONTEXT_CHARACTERS)
    state = serializers.DictField(default=dict)
    cards = SampleCardSerializer(many=True, required=False, help_text="The world's, unless given.")
    history = SampleTurnSerializer(
        many=True, required=False, help_text="The opening, unless given."
    )

    def get_fields(self) -> dict[str, Any]:
        texts = {part: _make_text_field(SCRIPT_LIMIT, required=False) for part in PARTS}
        return super().get_fields() | texts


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

    @extend_schema(responses=ScriptVersionSerializer(many=True))
    @action(detail=False, url_path="scripts/history")
    def history(self, request: Request, **route: str) -> Response:
        """List the script's versions, with who changed which lines."""
        world = self.get_world()
        records = self.paginate_queryset(script_history.get_records(world)) or []
        versions = script_history.describe_versions(world, records)
        return self.get_paginated_response(ScriptVersionSerializer(versions, many=True).data)

    @extend_schema(request=RevertSerializer)
    @action(detail=False, methods=["post"], url_path="scripts/revert")
    def revert(self, request: Request, **route: str) -> Response:
        """Put back the texts of an earlier version, as a new one."""
        world, version = self.get_world(), self.read_body(RevertSerializer)["version"]
        return _show(script_history.revert(world, version, by=self.user))

    @extend_schema(request=ScriptTrialSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"], url_path="scripts/test")
    def test(self, request: Request, **route: str) -> Response:
        """Run one hook on sample text, and give its result, changes and log, or its `error`."""
        world, sample = self.get_world(), self.read_body(ScriptTrialSerializer)
        saved = scripts.get_script(world).texts
        texts = {part: sample.pop(part, text) for part, text in saved.items()}
        scripts.require_within_limit(texts)
        return Response(script_bench.try_hook(world, Texts(**texts), by=self.user, **sample))

    def _save(self, *, partial: bool) -> Response:
        world, body = self.get_world(), ScriptSerializer(data=self.request.data, partial=partial)
        body.is_valid(raise_exception=True)
        given = body.validated_data
        texts = {part: given[part] for part in PARTS if part in given}
        with transaction.atomic():
            World.objects.select_for_update(no_key=True).get(pk=world.pk)
            stored = scripts.get_script(world)
            require_unchanged(self.request, ScriptSerializer(stored).data)
            based_on = given.get("based_on", stored.version)
            if conflicts := scripts.list_conflicts(stored, texts, based_on=based_on):
                raise StaleEdit(
                    f"Someone has changed this since you read it ({', '.join(conflicts)}). "
                    "Nothing was saved."
                )
            enabled = given.get("enabled", stored.enabled)
            return _show(scripts.save_script(world, texts, enabled=enabled, by=self.user))


def _show(script: Script) -> Response:
    return add_tag(Response(ScriptSerializer(script).data))
