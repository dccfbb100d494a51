"""Reading the window from servers that answer as their documentation shows."""

import threading
import time

import pytest

from inference.backends import context_window
from inference.backends.failures import read_named_window
from inference.calls import complete
from inference.interface import ModelError, get_window
from tests.inference.calls import ask
from tests.model_server import Fault

SERVED, TRAINED = 2048, 131_072


def list_model(**fields):
    return {"data": [{"id": "other", "max_model_len": 999}, {"id": "scripted", **fields}]}


def list_running(*names):
    return {"models": [{"name": name, "context_length": SERVED} for name in names]}


def describe_slot(tokens):
    return {"default_generation_settings": {"n_ctx": tokens}}


LM_STUDIO_MODEL = {
    "key": "scripted",
    "max_context_length": TRAINED,
    "loaded_instances": [{"id": "scripted", "config": {"context_length": SERVED}}],
}
SERVERS = {
    "vLLM": {"/v1/models": list_model(max_model_len=SERVED)},
    "OpenRouter": {
        "/v1/models": list_model(context_length=TRAINED, top_provider={"context_length": SERVED})
    },
    "llama.cpp": {
        "/v1/models": list_model(meta={"n_ctx_train": TRAINED}),
        "/props": describe_slot(SERVED),
    },
    "KoboldCpp": {
        "/api/extra/true_max_context_length": {"value": SERVED},
        "/api/ps": list_running("koboldcpp"),
    },
    "Ollama": {
        "/v1/models": list_model(context_length=TRAINED),
        "/api/ps": list_running("other:8b", "scripted:latest"),
    },
    "LM Studio": {
        "/props": {"error": "Unexpected endpoint or method."},
        "/api/v1/models": {"models": [LM_STUDIO_MODEL]},
    },
    "LM Studio 0.3": {
        "/api/v0/models": list_model(
            state="loaded", max_context_length=TRAINED, loaded_context_length=SERVED
        )
    },
}


def settle():
    for thread in threading.enumerate():
        if thread.name == "window":
            thread.join(30)


@pytest.mark.parametrize("kind", SERVERS)
def test_the_served_window_is_read_once(connect, server, kind):
    server.pages, model = SERVERS[kind], connect("openai")

    assert get_window(model) == SERVED
    assert {headers["Authorization"] for _, headers in server.lookups} == {"Bearer loopback-key"}
    server.lookups.clear()
    complete(model, ask())
    assert get_window(model) == SERVED
    settle()
    assert server.lookups == []


def test_claudes_window_comes_from_the_models_api(connect, server):
    server.pages["/v1/models/scripted"] = {"max_input_tokens": 200_000, "max_tokens": 64_000}

    assert get_window(connect("anthropic")) == 200_000
    assert server.lookups[0][1]["x-api-key"] == "loopback-key"


@pytest.mark.parametrize(
    "page", [Fault(404), Fault(500), ["x"], *map(describe_slot, (0, "4096", True, 10**12))]
)
def test_a_server_that_does_not_tell_is_not_asked_again(model, server, monkeypatch, page):
    monkeypatch.setattr(context_window, "REFRESH_SECONDS", 0)
    server.pages = {"/props": page, "/v1/models": page, "/v1/models/scripted": page}

    assert get_window(model) is None
    server.lookups.clear()
    complete(model, ask())
    assert get_window(model) is None
    settle()
    assert server.lookups == []


def test_a_redirect_is_not_followed(connect, server):
    server.pages["/props"] = Fault(302, headers={"location": f"{server.url}/elsewhere"})
    server.pages["/elsewhere"] = describe_slot(SERVED)

    assert get_window(connect("openai")) is None


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("/api/ps", list_running(), list_running("scripted:latest")),
        ("/props", Fault(503, "Loading model"), describe_slot(SERVED)),
        ("/props", Fault(400, "model is not loaded"), describe_slot(SERVED)),
    ],
)
def test_a_model_that_was_not_loaded_is_asked_about_after_its_first_reply(
    connect, server, path, before, after
):
    server.pages[path], model = before, connect("openai")
    assert get_window(model) is None

    server.pages[path] = after
    complete(model, ask())
    settle()

    assert get_window(model) == SERVED


def test_a_slow_server_is_waited_for_only_once_and_briefly(connect, server, monkeypatch):
    monkeypatch.setattr(context_window, "FIRST_WAIT_SECONDS", 0.2)
    gate, model = threading.Event(), connect("openai")
    server.pages["/props"] = lambda: gate.wait(30) and describe_slot(SERVED)

    began = time.monotonic()
    assert {get_window(model) for _ in range(50)} == {None}
    assert time.monotonic() - began < 4
    gate.set()
    settle()

    assert get_window(model) == SERVED


def test_a_new_window_is_fetched_in_the_background_with_one_question(connect, server, monkeypatch):
    monkeypatch.setattr(context_window, "REFRESH_SECONDS", 0)
    server.pages["/props"], model, gate = (
        describe_slot(SERVED),
        connect("openai"),
        threading.Event(),
    )
    assert get_window(model) == SERVED
    server.pages["/props"] = lambda: gate.wait(30) and describe_slot(8192)
    server.lookups.clear()

    assert get_window(model) == get_window(model) == SERVED
    gate.set()
    settle()

    assert len(server.lookups) == 1
    assert get_window(model) == 8192


@pytest.mark.parametrize("pages", [{}, {"/props": describe_slot(TRAINED)}])
def test_an_overflow_teaches_the_window(model, server, pages):
    server.pages = pages
    server.queue(Fault(400, "This model's maximum context length is 2048 tokens. You sent 2330."))
    get_window(model)

    with pytest.raises(ModelError):
        complete(model, ask())
    settle()

    assert get_window(model) == SERVED


@pytest.mark.parametrize(
    ("complaint", "tokens"),
    [
        ("request (4476 tokens) exceeds the available context size (4096 tokens)", 4096),
        ("{'message': 'exceeds the context size', 'n_prompt_tokens': 4476, 'n_ctx': 4096}", 4096),
        ("keep the first 9000 tokens. It is loaded with context length of only 4096 tokens", 4096),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        ("This endpoint's maximum context length is 32,768 tokens", 32_768),
        ("Your 9000 tokens exceed the context window of this model.", None),
    ],
)
def test_each_servers_overflow_is_read(complaint, tokens):
    assert read_named_window(complaint) == tokens
