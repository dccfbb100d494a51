"""Servers that never end a stream, or send one of the wrong shape."""

import asyncio
from itertools import repeat

import pytest

from inference import output_filter
from inference.calls import collect
from inference.interface import Failure
from tests.game import PATIENCE_SECONDS
from tests.inference.calls import ask, fail
from tests.model_server import Events


def say(model, text, *, reasoning=False):
    if model.name.startswith("openai"):
        return {"choices": [{"delta": {"reasoning_content" if reasoning else "content": text}}]}
    kind = "thinking" if reasoning else "text"
    return {"type": "content_block_delta", "delta": {"type": f"{kind}_delta", kind: text}}


def end(model, usage):
    if model.name.startswith("openai"):
        return {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage}
    return {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}


async def test_empty_deltas_dont_put_off_the_timeout(model, server):
    await collect(model, ask())  # Loads the SDK, which would use up the timeout.
    server.queue(Events(repeat(say(model, ""))))

    async with asyncio.timeout(PATIENCE_SECONDS):
        assert (await fail(model, ask(timeout_seconds=0.2))).failure is Failure.TIMEOUT


@pytest.mark.parametrize(
    ("text", "reasoning"),
    [("Hm. " * 100, True), ("<think>Hm. " * 40, False), (" " * 400, False)],
    ids=["in a field", "in tags", "blank"],
)
async def test_endless_reasoning_is_cut(model, server, text, reasoning):
    server.queue(Events(repeat(say(model, text, reasoning=reasoning))))

    async with asyncio.timeout(PATIENCE_SECONDS):
        assert "on reasoning" in str(await fail(model))


async def test_one_huge_chunk_is_cut(model, server):
    server.queue(Events([say(model, "Rain. " * 50_000), end(model, None)]))

    finished = await collect(model, ask())

    assert finished.cut_off
    assert len(finished.text) < 40_000


def test_ten_times_the_chunks_are_read_about_ten_times_as_much(monkeypatch):
    lengths = []
    monkeypatch.setattr(
        output_filter, "remove_reasoning", lambda raw: lengths.append(len(raw)) or ""
    )

    def measure(chunks):
        lengths.clear()
        draft = output_filter.OutputFilter(())
        for _ in range(chunks):
            draft.add("word ")
        return sum(lengths)

    assert measure(15_000) < 12 * measure(1_500)


async def test_a_stream_of_the_wrong_shape_is_a_failure_of_the_model(model, server):
    shapes = [None, 5, "abc", [1], {"choices": "abc"}, {"choices": [None]}, {"choices": 5}]
    shapes += [{"choices": [{"delta": "abc"}]}, {"type": "message_start", "message": 5}]
    shapes += [
        say(model, 5),
        say(model, [{"type": "text", "text": 5}]),
        say(model, 5, reasoning=True),
    ]
    for shape in shapes:
        server.default = Events([shape])
        assert (await fail(model)).failure is Failure.CUT_SHORT, shape


async def test_a_good_reply_is_kept_whatever_its_usage(model, server):
    names = ("prompt_tokens", "prompt_tokens_details", "completion_tokens_details", "input_tokens")
    for usage in ("abc", [1], *(dict.fromkeys(names, count) for count in ("12", "x", [1], 1.5))):
        server.queue(Events([say(model, "It rains."), end(model, usage)]))
        finished = await collect(model, ask())
        assert (finished.text, finished.usage.estimated) == ("It rains.", True), usage
