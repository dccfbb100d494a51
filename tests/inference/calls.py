import pytest

from inference.calls import collect
from inference.interface import Chunk, ModelError, Part, Request, Reset
from tests.model_server import Fault

SCHEMA = {
    "type": "object",
    "properties": {"mood": {"type": "string", "enum": ["calm", "angry"]}},
    "required": ["mood"],
    "additionalProperties": False,
}


def ask(text="> You knock.", **fields):
    return Request(**{"system": "Narrate.", "parts": (Part(text),), "max_tokens": 100} | fields)


async def listen(model, request=None):
    return [event async for event in model.stream(request or ask())]


async def fail(model, request=None):
    with pytest.raises(ModelError) as caught:
        await collect(model, request or ask())
    return caught.value


def refuse(*fields, wording="Unsupported parameter: '{}'", status=400):
    """Return an answer that turns down a request with one of these fields."""

    def answer(received):
        if sent := [field for field in fields if field in received.body]:
            return Fault(status, wording.format(sent[0]))
        return "Fine."

    return answer


def show(events):
    """Return what a page would show after these events."""
    text = ""
    for event in events:
        if isinstance(event, Reset):
            text = ""
        elif isinstance(event, Chunk):
            text += event.text
    return text
