"""Both remote backends, through their real SDKs, against a loopback server."""

import asyncio
import logging
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest

from inference import guard
from inference.backends.failures import quote, read_wait_seconds
from inference.calls import collect, complete
from inference.endpoints import Endpoint
from inference.interface import Chunk, Failure, Part, Reset, Usage
from tests.inference.calls import SCHEMA, ask, fail, listen, refuse, show
from tests.model_server import CLAUDE_STOP_REASONS, Fault, Reply

WORDS = "model requires more system memory (9 GiB)"


async def test_a_reply_streams_and_reports_its_usage(model, server):
    server.queue(Reply("The door opens.", reasoning="Hm.", input_tokens=50, cached_tokens=30))

    *chunks, finished = await listen(model)

    assert chunks == [Chunk("The"), Chunk(" door"), Chunk(" opens.")]
    assert (finished.text, finished.model) == ("The door opens.", model.name)
    assert finished.usage == Usage(input_tokens=50, output_tokens=3, cached_tokens=30)
    assert (server.requests[0].system, server.requests[0].key) == ("Narrate.", "loopback-key")


async def test_neighbouring_parts_become_one_message(model, server):
    parts = (Part("a"), Part(" "), Part("b"), Part("c", "assistant"), Part("d"))

    await collect(model, ask(parts=parts, system=""))

    roles = [message["role"] for message in server.requests[0].body["messages"]]
    assert roles == ["user", "assistant", "user"]
    assert server.requests[0].prompt == "a\n\nb\n\nc\n\nd"


@pytest.mark.parametrize(
    ("answer", "failure", "calls"),
    [
        (Fault(401), Failure.WRONG_KEY, 1),
        (Fault(429), Failure.RATE_LIMIT, 2),
        (Fault(429, headers={"retry-after": "3600"}), Failure.RATE_LIMIT, 1),
        (Fault(429, "insufficient_quota"), Failure.RATE_LIMIT, 1),
        (Fault(400, "prompt is too long: 9 > 8"), Failure.CONTEXT_OVERFLOW, 1),
        (Fault(500, "exceeds the available context size"), Failure.CONTEXT_OVERFLOW, 1),
        (Fault(404), Failure.MISCONFIGURED, 1),
        (Fault(200, headers={"content-type": "text/html"}), Failure.MISCONFIGURED, 1),
        (Fault(400, "max_tokens is too large"), Failure.MISCONFIGURED, 1),
        (Fault(529), Failure.UNAVAILABLE, 2),
        (Reply("I begin, but", ending="refusal"), Failure.REFUSAL, 1),
        (Reply(" \n"), Failure.EMPTY, 1),
        (Reply("<think>And so"), Failure.EMPTY, 1),
        (Reply("I", finish_reason="content_filter: PROHIBITED_CONTENT"), Failure.REFUSAL, 1),
        (Reply("I", finish_reason="SAFETY"), Failure.REFUSAL, 1),
        (Reply("I", finish_reason="RECITATION"), Failure.REFUSAL, 1),
        (Reply("The do", finish_reason="insufficient_system_resource"), Failure.CUT_SHORT, 2),
        (Reply("The do", finish_reason="abort"), Failure.CUT_SHORT, 2),
        (Reply("The do", finish_reason="error"), Failure.CUT_SHORT, 2),
        (Reply("The do", ending="cut"), Failure.CUT_SHORT, 2),
        (Reply("The do", ending="drop"), Failure.CUT_SHORT, 2),
        (Reply("The do", ending="error"), Failure.CUT_SHORT, 2),
    ],
)
async def test_each_failure_is_named_and_only_passing_ones_are_retried(
    model, server, answer, failure, calls
):
    server.default = answer

    assert (await fail(model)).failure is failure
    assert len(server.requests) == calls


@pytest.mark.parametrize(
    ("reason", "cut_off"),
    [("eos", False), ("STOP", False), ("stop_sequence", False), ("model_length", True)],
)
async def test_other_servers_words_for_a_good_end_are_known(model, server, reason, cut_off):
    server.queue(Reply("It opens.", finish_reason=reason))

    assert (await collect(model, ask())).cut_off is cut_off


@pytest.mark.parametrize(
    "answer",
    [
        *(Fault(status, WORDS) for status in (200, 402, 403, 404, 429, 500, 503)),
        Fault(500, body={"error": WORDS}),
        Fault(500, body={"detail": WORDS}),
        Fault(500, body=[{"error": {"message": WORDS}}]),
        Fault(502, body={"error": {"message": "Provider failed", "metadata": {"raw": WORDS}}}),
        Reply("The do", ending="error", error=WORDS),
        Reply("The do", finish_reason=WORDS),
    ],
)
async def test_a_servers_explanation_is_passed_on(model, server, answer):
    server.default = answer

    error = await fail(model)

    assert str(error).endswith(f". Details: {WORDS}")
    assert WORDS not in error.without_quotation


@pytest.mark.parametrize(
    ("words", "quotation"),
    [
        ("No\0 luck\n  today\ud83d", "No luck today"),
        ("Key gsk_0123456… is spent", "Key [key] is spent"),
        ("Denied for me:hunter2@host", "Denied for me:[key]@host"),
        ("<html><h1>Bad Gateway</h1>", ""),
        ("内存不足" * 100, "内存不足" * 75 + "…"),
        (None, ""),
    ],
)
def test_a_quotation_is_one_short_line_with_no_secret(words, quotation):
    assert quote(words, Endpoint("http://me:hunter2@host", "gsk_0123456789abcdef")) == quotation


async def test_a_retry_takes_back_what_was_shown(model, server):
    server.queue(Reply("The do", ending="drop"), "It opens.")

    events = await listen(model)

    assert Reset() in events
    assert show(events) == events[-1].text == "It opens."


@pytest.mark.parametrize(("headers", "seconds"), [({}, 0.3), ({"retry-after": "7"}, 7)])
async def test_a_retry_waits_as_long_as_the_server_says(
    connect, server, monkeypatch, headers, seconds
):
    model, waits, sleep = connect("openai"), [], asyncio.sleep
    monkeypatch.undo()
    monkeypatch.setattr(guard.asyncio, "sleep", lambda delay: waits.append(delay) or sleep(0))
    server.queue(Fault(429, headers=headers))

    await collect(model, ask())

    assert max(waits) == seconds


def test_a_wait_may_be_a_date_or_nonsense():
    assert read_wait_seconds({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert read_wait_seconds({"retry-after": "soon"}) is None


async def test_a_silent_server_times_out(model, server):
    server.queue(Reply(hold=threading.Event()))

    assert (await fail(model, ask(timeout_seconds=0.05))).failure is Failure.TIMEOUT


@pytest.mark.parametrize("service", ["anthropic", "openai"])
async def test_a_server_that_is_down_is_named_without_its_password(connect, service):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        model = connect(service, **{f"{service.upper()}_BASE_URL": f"http://me:hunter2@{host}"})
        error = await fail(model)

    assert error.failure is Failure.UNAVAILABLE
    assert f"{host} can't be reached (it refused the connection)" in str(error)
    assert "hunter2" not in str(error)


@pytest.mark.parametrize("service", ["anthropic", "openai"])
async def test_a_failure_of_tls_is_told_from_a_server_that_is_down(connect, service):
    async def answer_plainly(reader, writer):
        await reader.read(4096)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(answer_plainly, "127.0.0.1", 0) as plain:
        address = f"https://127.0.0.1:{plain.sockets[0].getsockname()[1]}"
        error = await fail(connect(service, **{f"{service.upper()}_BASE_URL": address}))

    assert "may need http://" in str(error)


async def test_cancelling_hangs_up(model, server):
    server.queue(Reply("The", hold=threading.Event()))
    has_begun = asyncio.Event()

    async def play():
        async for _ in model.stream(ask()):
            has_begun.set()

    task = asyncio.create_task(play())
    await has_begun.wait()
    task.cancel()

    assert await asyncio.to_thread(server.requests[0].hung_up.wait, 10)


async def test_closing_the_stream_hangs_up(model, server):
    server.queue(Reply("The", hold=threading.Event()))

    async with aclosing(model.stream(ask())) as events:
        await anext(events)

    assert server.requests[0].hung_up.wait(10)


async def test_an_ignored_stop_string_ends_the_reply_and_the_call(model, server):
    server.queue(Reply(["It opens.\n", "> Y", "ou enter."], hold=threading.Event()))

    events = await listen(model, ask(stop=("\n> You",)))

    assert show(events) == events[-1].text == "It opens."
    assert events[-1].usage.estimated
    assert server.requests[0].hung_up.wait(10)


async def test_a_reply_that_hits_or_ignores_the_length_limit_is_cut_off(model, server):
    server.queue(Reply("The", ending="length"), Reply(["on " * 500] * 9, hold=threading.Event()))

    assert (await collect(model, ask())).cut_off
    assert (await collect(model, ask())).cut_off


async def test_missing_usage_is_estimated(model, server):
    server.queue(Reply("It opens wide.", reports_usage=False))

    finished = await collect(model, ask("word " * 1000))

    assert 1000 < finished.usage.input_tokens < 1500
    assert finished.usage.output_tokens >= 3
    assert finished.usage.estimated
    assert finished.warnings == ()


@pytest.mark.parametrize("claimed", [-4, 10**12])
async def test_impossible_usage_is_estimated(model, server, claimed):
    server.queue(Reply("It opens wide.", input_tokens=claimed, cached_tokens=claimed))

    usage = (await collect(model, ask("word " * 1000))).usage

    assert 1000 < usage.input_tokens < 1500
    assert usage.cached_tokens == 0
    assert usage.estimated


async def test_a_server_that_cuts_the_prompt_is_warned_of(model, server):
    server.queue(
        Reply("Eh?", input_tokens=2048), Reply("Ah.", input_tokens=3400, cached_tokens=3300)
    )
    request = ask("word " * 3200)

    assert "2,048" in (await collect(model, request)).warnings[0]
    assert (await collect(model, request)).warnings == ()


@pytest.mark.parametrize("status", [200, 400, 401, 403, 404, 429, 500])
async def test_a_key_that_the_server_quotes_is_never_repeated(model, server, status, caplog):
    caplog.set_level(logging.DEBUG)
    server.default = lambda received: Fault(status, f"What is {received.key}?")

    error = await fail(model)

    assert "loopback-key" not in "".join(traceback.format_exception(error)) + caplog.text


def test_blocking_calls_from_any_thread_share_a_connection(model, server):
    for _ in range(2):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(complete, model, ask()).result().text == "The story goes on."

    assert len({received.client_port for received in server.requests}) == 1


def test_one_model_serves_one_event_loop_after_another(model):
    for _ in range(2):
        assert asyncio.run(collect(model, ask())).text == "The story goes on."


async def test_a_schema_is_enforced_where_it_can_be_and_always_asked_for(model, server):
    def answer(received):
        is_enforced = received.body.keys() & {"response_format", "output_config"}
        return Fault(400, "Unknown parameter") if is_enforced else '{"mood": "calm"}'

    server.default = answer

    assert (await collect(model, ask(schema=SCHEMA))).text == '{"mood": "calm"}'
    assert server.requests[0].body.keys() & {"response_format", "output_config"}
    assert all(received.system.count("angry") == 1 for received in server.requests)


async def test_a_compatible_server_is_not_asked_to_enforce_lengths(connect, server):
    def describe(**limit):
        return {"properties": {"text": {"anyOf": [{"type": "string", **limit}]}}}

    await collect(connect("openai"), ask(schema=describe(maxLength=20_000)))

    assert server.requests[0].body["response_format"]["json_schema"]["schema"] == describe()
    assert "20000" in server.requests[0].system


async def test_claude_gets_its_last_four_cache_marks_and_no_temperature(connect, server):
    parts = (*(Part(f"Part {n}", cache=True) for n in range(5)), Part("> You wait."))

    await collect(connect("anthropic"), ask(parts=parts, temperature=0.9, stop=("\n", "END")))

    body = server.requests[0].body
    marks = ["cache_control" in block for block in body["messages"][0]["content"]]
    assert marks == [False, True, True, True, True, False]
    assert "temperature" not in body
    assert body["stop_sequences"] == ["END"]


async def test_what_claude_says_is_outside_its_schema_is_discarded(connect, server, monkeypatch):
    monkeypatch.setitem(CLAUDE_STOP_REASONS, "length", "schema_enforcement_failed")
    server.queue(Reply('{"mood": 3', ending="length"), '{"mood": "calm"}')

    assert (await collect(connect("anthropic"), ask(schema=SCHEMA))).text == '{"mood": "calm"}'


async def test_claude_without_a_key_is_not_called(connect, server):
    assert (await fail(connect("anthropic", ANTHROPIC_API_KEY=""))).failure is Failure.WRONG_KEY
    assert server.requests == []


async def test_a_compatible_server_needs_no_key(connect, server):
    await collect(connect("openai", OPENAI_API_KEY=""), ask())

    assert "authorization" not in server.requests[0].headers


async def test_fields_that_a_server_rejects_are_dropped_or_renamed_for_good(connect, server):
    def answer(received):
        unknown = sorted(received.body.keys() & {"max_tokens", "stream_options", "temperature"})
        return Fault(400, f"Unsupported parameter: '{unknown[0]}'") if unknown else "Fine."

    server.default = answer
    model = connect("openai")

    for _ in range(2):
        await collect(model, ask(temperature=0.5))

    assert len(server.requests) == 5
    assert server.requests[-1].body["max_completion_tokens"] == 100


async def test_a_value_that_a_server_rejects_costs_later_calls_nothing(connect, server):
    model = connect("openai")
    server.queue(Fault(400, "max_tokens is too large: 99999"))

    assert "too large" in str(await fail(model, ask(max_tokens=99999)))
    await collect(model, ask())

    assert server.requests[-1].body["max_tokens"] == 100


@pytest.mark.parametrize(
    "wording", ["Unsupported parameter: '{}'", "{}: Extra inputs are not permitted"]
)
async def test_the_name_of_the_length_limit_follows_the_server_at_the_address(
    connect, server, wording
):
    model, names = connect("openai"), ("max_tokens", "max_completion_tokens")

    for refused, taken in (names, names[::-1], names):
        server.default = refuse(refused, wording=wording)
        await collect(model, ask())
        assert server.requests[-1].body[taken] == 100

    server.default = refuse(*names, wording=wording)
    assert (await fail(model)).failure is Failure.MISCONFIGURED
    assert len(server.requests) == 8
