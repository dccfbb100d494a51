"""Both remote backends against a real server. `LLAMA_GGUF` names the model that it serves."""

import json
import os
from contextlib import aclosing
from pathlib import Path

import httpx2
import pytest

from adventures.authoring.draft_schemas import CardDraft, StarterDraft
from inference.calls import collect
from inference.interface import Chunk, Failure, Part
from tests.cluster.services import Service, find_program, wait_until
from tests.inference.calls import SCHEMA, ask, fail, listen, show
from tests.live_server import LiveServer

CONTEXT_TOKENS = 4_096
GGUF = os.environ.get("LLAMA_GGUF")

pytestmark = pytest.mark.skipif(
    not (GGUF and find_program("llama-server")), reason="needs LLAMA_GGUF and llama-server"
)


class Llama(Service):
    @property
    def command(self):
        address = ["--host", "127.0.0.1", "--port", str(self.port), "--api-key", self.password]
        sizes = ["--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1"]
        model = ["--model", Path(GGUF).resolve(), "--temp", "0"]
        return [find_program("llama-server"), *model, *address, *sizes]

    def get(self, path):
        headers = {"Authorization": f"Bearer {self.password}"}
        return httpx2.get(f"http://127.0.0.1:{self.port}{path}", headers=headers, trust_env=False)

    def answers(self):
        try:
            return self.get("/health").is_success
        except httpx2.TransportError:
            return False

    def environment(self, service):
        path = "/v1" if service == "openai" else ""
        return {
            "HEARSAY_MODEL": f"{service}:served",
            f"{service.upper()}_BASE_URL": f"http://127.0.0.1:{self.port}{path}",
            f"{service.upper()}_API_KEY": self.password,
        }


@pytest.fixture(scope="module")
def server():
    with Llama() as server:
        yield server


async def test_a_reply_streams_with_the_servers_own_counts(model):
    events = await listen(model, ask("Tell a long story.", max_tokens=12))

    finished = events[-1]
    assert sum(isinstance(event, Chunk) for event in events) > 1
    assert show(events) == finished.text
    assert (finished.usage.output_tokens, finished.cut_off) == (12, True)


async def test_a_prompt_that_comes_again_is_counted_whole_and_raises_no_warning(model):
    parts = (Part("The tide rose over the causeway. " * 120, cache=True), Part("> You wait."))
    request = ask(parts=parts, max_tokens=5)

    first, second = await collect(model, request), await collect(model, request)

    assert first.usage.input_tokens == second.usage.input_tokens > 700
    assert second.usage.cached_tokens > 700
    assert first.warnings == second.warnings == ()


async def test_a_stop_string_ends_the_reply(model):
    finished = await collect(model, ask("Tell a long story.", stop=(".",)))

    assert "." not in finished.text
    assert not finished.cut_off


async def test_a_schema_is_obeyed(connect):
    finished = await collect(connect("openai"), ask(schema=SCHEMA))

    assert json.loads(finished.text)["mood"] in {"calm", "angry"}


@pytest.mark.parametrize("shape", [CardDraft, StarterDraft])
async def test_the_studios_schemas_are_enforced(connect, shape):
    schema = shape.model_json_schema()

    request = ask("Draft a harbor.", schema=schema, max_tokens=20)
    finished = await collect(connect("openai"), request)

    assert finished.text.lstrip("`json\n{ ").startswith(f'"{schema["required"][0]}"')


async def test_a_schema_reaches_the_model_even_where_the_server_ignores_it(model):
    plain = await collect(model, ask(max_tokens=5))
    shaped = await collect(model, ask(schema=SCHEMA, max_tokens=5))

    assert shaped.usage.input_tokens > plain.usage.input_tokens + 30


async def test_a_prompt_that_is_too_long_is_named_so(model):
    error = await fail(model, ask("harbor " * 2 * CONTEXT_TOKENS))

    assert error.failure is Failure.CONTEXT_OVERFLOW


@pytest.mark.parametrize("service", ["anthropic", "openai"])
async def test_a_wrong_key_is_named_so(connect, service):
    error = await fail(connect(service, **{f"{service.upper()}_API_KEY": "wrong"}))

    assert error.failure is Failure.WRONG_KEY


async def test_hanging_up_frees_the_server(server, model):
    async with aclosing(model.stream(ask("Count for ever: 1, 2, 3,", max_tokens=3_000))) as events:
        await anext(events)

    assert wait_until(lambda: not server.get("/slots").json()[0]["is_processing"])


@pytest.mark.parametrize("service", ["anthropic", "openai"])
def test_an_adventure_is_played(server, service, tmp_path):
    with LiveServer(tmp_path, server.environment(service)) as site:
        start = {"premise": "You wake in a lighthouse."}
        started = site.request("POST", "/api/v1/adventures/", start, token=site.token).json()
        path = f"/api/game/v1/adventures/{started['id']}/actions"
        answer = site.request("POST", path, {"mode": "do", "text": "look"}, token=site.token)

    assert answer.status == 200, answer.text
    assert answer.json()["text"]
