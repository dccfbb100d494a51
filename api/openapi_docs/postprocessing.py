"""Add examples, errors and the streaming responses to a generated OpenAPI document."""

import json
import re
from collections.abc import Iterator
from typing import Any

from api.game.replies import EVENT_STREAM, Acknowledgement, format_event
from api.openapi_docs import error_responses, examples
from api.openapi_docs.request_defaults import describe_defaults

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
_RESPOND_ASYNC = f"""\
With the header `Prefer: respond-async`, it answers 202 as soon as the action is stored, and the
reply goes to the socket. The body is then an `{Acknowledgement.__name__}`:
`{{{", ".join(Acknowledgement.model_fields)}}}`.
"""

Document = dict[str, Any]

_SENTENCE_END = re.compile(r"\.(?:\s+|$)")


def add_stream(operation: dict[str, Any]) -> None:
    """Describe the forms of a reply that a header asks for, and leave the reply one type.

    A generated client joins every successful body into a union, on which `reply.text` wouldn't
    compile. So the stream is typed by its last event, and the 202 is told in words.
    """
    responses = operation["responses"]
    if f"/{Acknowledgement.__name__}" not in json.dumps(responses.get("202")):
        return
    whole = responses["200"]["content"]["application/json"]
    reply = whole["example"]
    chunk = {"speaker": reply["speaker"], "offset": 0, "text": reply["text"]}
    example = format_event("chunk", chunk) + format_event("done", reply)
    responses["200"]["content"][EVENT_STREAM] = {"schema": whole["schema"], "example": example}
    responses["200"]["description"] = _EVENTS
    del responses["202"]
    operation["description"] = f"{operation['description']}\n\n{_RESPOND_ASYNC}".strip()


def postprocess(document: Document) -> Document:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = error_responses.PROBLEM_SCHEMA
    document["components"]["responses"] = error_responses.describe_responses()
    for path, method, operation in list_operations(document):
        examples.add_examples(operation, schemas)
        error_responses.add_errors(path, method, operation)
        add_stream(operation)
    # Last, since a reply's example may be made from a schema that a request shares.
    for _, _, operation in list_operations(document):
        describe_defaults(operation, schemas)
    return document


def list_operations(document: Document) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield path, method, operation


def split_docstring(docstring: str) -> tuple[str, str]:
    """Return the first sentence, as a summary in plain text, and the rest."""
    first, *rest = _SENTENCE_END.split(docstring.strip(), maxsplit=1)
    return " ".join(first.replace("`", "").split()), "".join(rest)
