"""Keep a request's optional fields optional in a generated client.

`openapi-typescript` makes any property with a `default` required. That suits a reply, in which the
server has filled it in. In a request the default is put into words instead.
"""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]


def describe_defaults(operation: dict[str, Any], schemas: dict[str, Schema]) -> None:
    for schema in _walk(operation.get("requestBody"), schemas, set()):
        for field in schema.get("properties", {}).values():
            if "default" in field:
                words = f"By default `{json.dumps(field.pop('default'))}`."
                field["description"] = f"{field.get('description', '')} {words}".strip()


def _walk(node: Any, schemas: dict[str, Schema], seen: set[str]) -> Iterator[Schema]:
    """Yield each object's schema within `node`, following each reference once."""
    if isinstance(node, dict):
        if node.get("type") == "object":
            yield node
        name = str(node.get("$ref", "")).rpartition("/")[2]
        if name in schemas and name not in seen:
            seen.add(name)
            yield from _walk(schemas[name], schemas, seen)
        node = list(node.values())
    if isinstance(node, list):
        for inner in node:
            yield from _walk(inner, schemas, seen)
