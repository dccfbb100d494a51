"""Adapt the OpenAPI generators of Ninja and drf-spectacular to our two APIs."""

import inspect
import json
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import force_instance, get_doc
from drf_spectacular.utils import OpenApiParameter
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.responses import NinjaJSONEncoder
from rest_framework.relations import RelatedField

from api.openapi_docs.postprocessing import Document, list_operations, postprocess, split_docstring

RESOURCES_DESCRIPTION = """\
Worlds, adventures, memories, and all that the admin can do. Play goes through the
[game API](/api/game/v1/docs).

`hearsay token NAME --create` prints a token. Send it as `Authorization: Bearer TOKEN`.
Lists are `{results, next}`, where `next` is a URL or null. Errors are `application/problem+json`.
"""

_STANDARD_SUMMARIES = {
    "list": "List {many}",
    "create": "Create {one}",
    "retrieve": "Get {one}",
    "update": "Replace {one}",
    "partial_update": "Change {one}",
    "destroy": "Delete {one}",
}
_IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description="The `ETag` that was read. The change is refused if another came first.",
)

GAME_DESCRIPTION = """\
What a running game calls. Worlds, adventures and memories are in the [resources API](/api/v1/docs).

`hearsay token NAME --create` prints a token. Send it as `Authorization: Bearer TOKEN`.
A new `player_id` or `group` is created on first use. Errors are `application/problem+json`.
"""


class ResourceSchema(AutoSchema):
    """A summary is the first sentence of the method's docstring, or else says what it does."""

    def get_summary(self) -> str:
        if docstring := self._get_own_docstring():
            return split_docstring(docstring)[0]
        many = self._name_collection()
        one = f"{many[:-3]}y" if many.endswith("ies") else many.removesuffix("s")
        article = "an" if one[0] in "aeio" else "a"
        summary = _STANDARD_SUMMARIES.get(self._action, "")
        return summary.format(many=many, one=f"{article} {one}")

    def get_description(self) -> str:  # type: ignore[override]
        if docstring := self._get_own_docstring():
            return split_docstring(docstring)[1]
        return inspect.cleandoc(type(self.view).__doc__ or "")

    def get_tags(self) -> list[str]:
        """The desk and a world's personas are sections of their own."""
        name = type(self.view).__name__
        return ["".join(f" {c}" if c.isupper() else c for c in name).strip().lower()]

    def get_override_parameters(self) -> list[Any]:
        # The views import this class as they are defined.
        from api.resources.versions import Versioned

        is_guarded = isinstance(self.view, Versioned) and self._action.endswith("update")
        return [_IF_MATCH] if is_guarded else []

    def resolve_serializer(self, serializer: Any, direction: Any, *args: Any, **kwargs: Any) -> Any:
        component = super().resolve_serializer(serializer, direction, *args, **kwargs)
        if not (properties := (component.schema or {}).get("properties")):
            return component
        if direction == "request":
            component.schema["additionalProperties"] = False
        for name, field in force_instance(serializer).fields.items():
            # A read-only field never says `allow_null`, even one that reads through an empty link.
            may_be_null = field.default is None or isinstance(field, RelatedField)
            kind = properties.get(name, {}).get("type")
            if field.read_only and may_be_null and isinstance(kind, str):
                properties[name]["type"] = [kind, "null"]
        return component

    @property
    def _action(self) -> str:
        return getattr(self.view, "action", self.method.lower())

    def _get_own_docstring(self) -> str:
        return get_doc(getattr(self.view, self._action))

    def _name_collection(self) -> str:
        words = [each for each in self.path.split("/") if each and "{" not in each]
        return words[-1].replace("-", " ")


def finish_document(result: Document, **context: Any) -> Document:
    result["info"]["description"] = RESOURCES_DESCRIPTION
    return postprocess(result)


class DocumentedAPI(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by this, so it leaves out the module."""
        return operation.view_func.__name__

    def get_openapi_schema(self, **arguments: Any) -> Any:
        # Through JSON, which makes a copy and turns the statuses into strings.
        drafted = super().get_openapi_schema(**arguments)
        document = json.loads(json.dumps(drafted, cls=NinjaJSONEncoder))
        document["info"]["description"] = GAME_DESCRIPTION
        for _, _, operation in list_operations(document):
            docstring = operation.get("description", "")
            operation["summary"], operation["description"] = split_docstring(docstring)
        return postprocess(document)
