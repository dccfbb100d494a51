"""Samplers and the host's extra fields."""

import json

import pytest

from inference.calls import collect
from inference.choice import get_story_model
from inference.interface import Failure
from inference.models import ModelChoice
from tests.inference.calls import SCHEMA, ask, fail, refuse
from tests.model_server import Fault

SAMPLERS = {
    "top_p": 0.9,
    "top_k": 40.0,
    "min_p": 0.05,
    "repetition_penalty": 1.1,
    "frequency_penalty": 0.2,
    "presence_penalty": 0.3,
}


@pytest.fixture
def add_fields(connect):
    def add_fields(service="openai", **fields):
        connect(service)
        return get_story_model(ModelChoice(openai_extra_fields=json.dumps(fields)))

    return add_fields


async def test_samplers_go_by_each_servers_name_for_them(connect, server):
    await collect(connect("openai"), ask(samplers=SAMPLERS))

    body = server.requests[0].body
    assert body.items() >= (SAMPLERS | {"repeat_penalty": 1.1}).items()
    assert isinstance(body["top_k"], int)


async def test_claude_gets_neither_samplers_nor_extra_fields(add_fields, server):
    await collect(add_fields("anthropic", seed=7), ask(samplers=SAMPLERS))

    assert not server.requests[0].body.keys() & {*SAMPLERS, "seed"}


@pytest.mark.parametrize("status", [400, 422, 500])
async def test_only_refused_samplers_are_left_out_now_and_later(connect, server, status):
    refused = ("top_k", "min_p", "repeat_penalty")
    server.default, model = refuse(*refused, status=status), connect("openai")

    for _ in range(2):
        await collect(model, ask(samplers=SAMPLERS))

    assert len(server.requests) == 5
    assert SAMPLERS.keys() - server.requests[-1].body.keys() == {"top_k", "min_p"}


async def test_a_refused_value_does_not_cost_other_values_the_sampler(connect, server):
    server.queue(Fault(400, "top_k must be -1 (disable), or at least 1, got 0."))
    model = connect("openai")

    for value in (0, 0, 40):
        await collect(model, ask(samplers={"top_k": value}))

    assert [received.body.get("top_k") for received in server.requests] == [0, None, None, 40]


async def test_a_refusal_that_names_nothing_costs_later_calls_only_what_was_at_fault(
    add_fields, server
):
    server.default, model = refuse("min_p", wording="Invalid request."), add_fields(seed=7)
    request = ask(samplers=SAMPLERS, schema=SCHEMA)
    await collect(model, request)
    server.requests.clear()

    await collect(model, request)

    [received] = server.requests
    assert received.body["response_format"]["type"] == "json_schema"
    assert (received.body["seed"], received.body["reasoning_effort"]) == (7, "none")
    assert "samplers were left out" in " ".join(model.notes)


async def test_a_request_that_is_refused_whatever_is_left_out_teaches_nothing(add_fields, server):
    server.default, model = Fault(400, "Roles must alternate."), add_fields(seed=7)

    assert (await fail(model, ask(samplers=SAMPLERS))).failure is Failure.MISCONFIGURED
    assert len(server.requests) == 4
    server.default = "Fine."
    await collect(model, ask(samplers=SAMPLERS))

    assert server.requests[-1].body == server.requests[0].body


async def test_extra_fields_give_way_to_an_adventures_own_but_choose_reasoning(add_fields, server):
    model = add_fields(top_p=0.5, min_p=0.1, reasoning_effort="high", options={"a": [1]})

    await collect(model, ask(samplers={"top_p": 0.9}))

    expected = {"top_p": 0.9, "min_p": 0.1, "reasoning_effort": "high", "options": {"a": [1]}}
    assert server.requests[0].body.items() >= expected.items()


async def test_a_reserved_field_that_got_into_the_database_is_never_sent(add_fields, server):
    assert "Leave out messages" in str(await fail(add_fields(messages=[])))
    assert server.requests == []
