"""Models that reason by default, or always."""

import threading

import pytest

from inference.calls import collect
from inference.interface import Failure, get_window
from inference.tokens import count_tokens
from tests.inference.calls import SCHEMA, ask, fail, listen, refuse, show
from tests.model_server import Fault, Reply

THOUGHT_TOKENS = 600
THOUGHT = "Hm. " * THOUGHT_TOKENS
RAMBLE = "The rain goes on. " * 300
MUST_THINK = refuse("thinking", wording="thinking.type.disabled is not supported for this model")


def reason(shown="field"):
    """Return a model that needs 600 tokens before it writes, and shows them in this way."""

    def answer(received):
        has_room = received.body["max_tokens"] > THOUGHT_TOKENS
        text = "It opens." if has_room else ""
        if shown == "tags":
            text = f"<think>{THOUGHT}" + (f"</think>{text}" if has_room else "")
        reasoning = THOUGHT if shown == "field" else ""
        return Reply(text, ending="done" if has_room else "length", reasoning=reasoning)

    return answer


def list_sent(server, field):
    return [received.body.get(field) for received in server.requests]


async def test_a_model_is_asked_not_to_reason(connect, server):
    await collect(connect("openai"), ask())

    assert list_sent(server, "reasoning_effort") == ["none"]
    assert list_sent(server, "max_tokens") == [100]


@pytest.mark.parametrize("shown", ["field", "tags", "not at all"])
async def test_a_model_that_reasons_anyway_gets_room_now_and_later(connect, server, shown):
    server.default, model = reason(shown), connect("openai")

    for _ in range(2):
        assert show(await listen(model, ask(max_tokens=300))) == "It opens."

    assert list_sent(server, "max_tokens") == [300, 4300, 4300]


async def test_a_reply_that_reasoning_left_a_few_words_for_is_written_again(connect, server):
    server.queue(Reply("The", "length", reasoning=THOUGHT), "It opens.")

    assert show(await listen(connect("openai"))) == "It opens."


async def test_an_empty_pair_of_tags_is_not_reasoning(connect, server):
    server.queue(Reply(f"<think>\n\n</think>\n\n{RAMBLE[:300]}", "length"))

    assert (await collect(connect("openai"), ask())).cut_off
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "complaint",
    [
        "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
        "Reasoning is mandatory for this endpoint and cannot be disabled.",
    ],
)
async def test_a_model_that_must_reason_is_asked_for_little(connect, server, complaint):
    server.default, model = reason(), connect("openai")
    server.queue(Fault(400, complaint))

    for _ in range(2):
        assert (await collect(model, ask())).text == "It opens."

    assert list_sent(server, "reasoning_effort") == ["none", None, "low", "low"]


@pytest.mark.parametrize("wording", ["Unrecognized request argument supplied: {}", "Bad request"])
async def test_a_server_that_lacks_the_field_is_asked_once(connect, server, wording):
    server.default, model = refuse("reasoning_effort", wording=wording), connect("openai")

    for _ in range(2):
        await collect(model, ask())

    assert list_sent(server, "reasoning_effort") == ["none", None, None]


async def test_a_model_that_uses_up_its_room_too_fails(connect, server):
    server.default = Reply(ending="length", reasoning=THOUGHT)

    assert (await fail(connect("openai"))).failure is Failure.EMPTY
    assert len(server.requests) == 2


async def test_the_room_stays_within_the_window(connect, server):
    server.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 2048}]}
    server.default, model = reason(), connect("openai")
    assert model.window_tokens == 2048

    await collect(model, ask("word " * 400, system=""))

    assert list_sent(server, "max_tokens") == [100, 2048 - 500]


@pytest.mark.parametrize(("served", "usable"), [(4096, 3072), (100_000, 96_000)])
async def test_prompts_leave_part_of_the_window_to_a_model_that_reasons(
    connect, server, served, usable
):
    server.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": served}]}
    server.default, model = reason(), connect("openai")
    assert get_window(model) == served

    await collect(model, ask())

    assert (model.window_tokens, get_window(model)) == (served, usable)


async def test_a_server_that_refuses_the_room_still_answers(connect, server):
    too_large = Fault(400, "max_tokens is too large. This model supports at most 4096 tokens.")
    server.queue(Reply("Yes.", reasoning="Hm."), too_large)
    model = connect("openai")

    for _ in range(3):
        await collect(model, ask())

    assert list_sent(server, "max_tokens") == [100, 4100, 100, 100]


async def test_a_claude_that_must_think_gets_low_effort_and_room(connect, server):
    server.default, model = MUST_THINK, connect("anthropic")

    await collect(model, ask())
    await collect(model, ask(schema=SCHEMA))

    assert list_sent(server, "max_tokens") == [100, 4100, 4100]
    assert server.requests[1].body["output_config"] == {"effort": "low"}
    assert server.requests[2].body["output_config"].keys() == {"effort", "format"}


async def test_a_claude_that_takes_no_effort_gets_none(connect, server):
    server.queue(MUST_THINK, Fault(400, "This model does not support the effort parameter."))

    await collect(connect("anthropic"), ask())

    assert list_sent(server, "output_config") == [None, {"effort": "low"}, None]


@pytest.mark.parametrize("text", [RAMBLE, [RAMBLE]], ids=["by word", "at once"])
async def test_the_room_is_not_spent_on_a_longer_reply(model, server, text):
    is_claude = model.name.startswith("anthropic")
    server.queue(
        MUST_THINK if is_claude else reason(),
        Reply(text, reasoning=THOUGHT, input_tokens=77, hold=threading.Event()),
    )

    events = await listen(model, ask(max_tokens=40))

    finished = events[-1]
    assert show(events) == finished.text
    assert 40 <= count_tokens(finished.text) <= 46
    assert finished.cut_off
    assert finished.usage.estimated
    assert (finished.usage.input_tokens == 77) is is_claude
    assert server.requests[-1].hung_up.wait(10)
