"""Add an example to each body: a fixed one for a request, one from its schema for a response."""

from typing import Any

from api.openapi_docs.example_values import FIELDS, FORMATS, REPLIES, REQUESTS

Schema = dict[str, Any]

_BY_TYPE = {"string": "", "integer": 1, "number": 0.5, "boolean": False}
_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


def add_examples(operation: dict[str, Any], schemas: dict[str, Schema]) -> None:
    for media in operation.get("requestBody", {}).get("content", {}).values():
        name = _get_name(media["schema"]).removeprefix("Patched").removesuffix("Request")
        if name in REQUESTS:
            media["example"] = REQUESTS[name]
    for response in operation["responses"].values():
        if media := response.get("content", {}).get("application/json"):
            example = REPLIES.get(operation["operationId"]) or _compose(media["schema"], schemas)
            if example:
                media["example"] = example


def _get_name(schema: Schema) -> str:
    reference: str = schema.get("allOf", [schema])[0].get("$ref", "")
    return reference.rpartition("/")[2]


def _compose(
    schema: Schema, schemas: dict[str, Schema], field: str = "", within: tuple[str, ...] = ()
) -> Any:
    """`within` names the schemas that enclose this one, innermost last."""
    if name := _get_name(schema):
        return _compose(schemas[name], schemas, field, (*within, name))
    if examples := schema.get("examples"):
        return examples[0]
    if "example" in schema:
        return schema["example"]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _compose(options[0], schemas, field, within)
    kinds = schema.get("type", "string")
    kind = kinds if isinstance(kinds, str) else kinds[0]
    for sample in (FIELDS.get(f"{''.join(within[-1:])}.{field}"), FIELDS.get(field)):
        is_allowed = sample in schema.get("enum", [sample]) and "format" not in schema
        if is_allowed and isinstance(sample, _TYPES.get(kind, ())):
            return sample
    if "properties" in schema:
        properties = schema["properties"].items()
        return {key: _compose(each, schemas, key, within) for key, each in properties}
    if kind == "array":
        item = schema.get("items", {})
        is_recursive = _get_name(item) in within
        first = None if is_recursive else _compose(item, schemas, field, within)
        return [first] if first else []
    if kind == "object":
        return {}
    if schema.get("default") is not None:
        return schema["default"]
    if choices := schema.get("enum"):
        return choices[0]
    return FORMATS.get(schema.get("format", ""), schema.get("minimum") or _BY_TYPE.get(kind))
