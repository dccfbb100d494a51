"""Add examples, errors and the streaming responses to a generated OpenAPI document."""

import json
import re
from collections.abc import Iterator
from typing import Any

from api.game.replies import EVENT_STREAM, Acknowledgement, format_event
from api.openapi_docs import error_responses, examples

_EVENTS = f"""\
The reply. Under `Accept: {EVENT_STREAM}` it comes as these events, each with JSON as its data:

| Event | Data |
|---|---|
| `waiting` | `{{message, fraction}}`, while the built-in model loads |
| `chunk` | `{{speaker, offset, text}}`: more of the text |
| `reset` | `{{}}`: discard what was shown |
| `done` | The reply as stored, as in the JSON form. It ends the stream |
| `error` | A `Problem`. It ends the stream |
"""
_EVENT_SCHEMA = {
    "type": "object",
    "description": "One event of the stream.",
    "properties": {
        "event": {"enum": ["waiting", "chunk", "reset", "done", "error"]},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}
_PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`respond-async` answers 202 as soon as the action is stored.",
    "schema": {"type": "string", "enum": ["respond-async"]},
}

Document = dict[str, Any]

_SENTENCE_END = re.compile(r"\.(?:\s+|$)")


def add_stream(operation: dict[str, Any]) -> None:
    responses = operation["responses"]
    if f"/{Acknowledgement.__name__}" not in json.dumps(responses.get("202")):
        return
    reply = responses["200"]["content"]["application/json"]["example"]
    chunk = {"speaker": reply["speaker"], "offset": 0, "text": reply["text"]}
    example = format_event("chunk", chunk) + format_event("done", reply)
    responses["200"]["content"][EVENT_STREAM] = {"schema": _EVENT_SCHEMA, "example": example}
    responses["200"]["description"] = _EVENTS
    responses["202"]["description"] = "The action is stored. Its reply goes to the socket."
    operation["parameters"] = [*operation.get("parameters", ()), _PREFER]


def postprocess(document: Document) -> Document:
    document["components"]["schemas"]["Problem"] = error_responses.PROBLEM_SCHEMA
    document["components"]["responses"] = error_responses.describe_responses()
    for path, method, operation in list_operations(document):
        examples.add_examples(operation, document["components"]["schemas"])
        add_stream(operation)
        error_responses.add_errors(path, method, operation)
    return document


def list_operations(document: Document) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield path, method, operation


def split_docstring(docstring: str) -> tuple[str, str]:
    """Return the first sentence, as a summary in plain text, and the rest."""
    first, *rest = _SENTENCE_END.split(docstring.strip(), maxsplit=1)
    return " ".join(first.replace("`", "").split()), "".join(rest)
