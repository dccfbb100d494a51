"""The other ways to get a reply, for the operations that have one written."""

import json
from typing import Any

from adventures.api.game.replies import EVENT_STREAM, Acknowledgement, format_event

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
