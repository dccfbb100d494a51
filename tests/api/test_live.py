"""Clients that stream, hang up or misbehave, against one real server."""

import json
import re
import socket
import threading
import time
from http.client import HTTPConnection

import httpx2
import openai
import pytest

from tests.live_server import POLL_SECONDS, ROOT, TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer, Reply


@pytest.fixture(scope="module")
def stand_in():
    with ModelServer("Is that so?") as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def server(stand_in, tmp_path_factory):
    env = stand_in.environment("openai") | {
        "HEARSAY_UPKEEP_MODEL": "none",
        "HEARSAY_RATE_LIMITS": "off",
    }
    with LiveServer(tmp_path_factory.mktemp("live"), env) as server:
        yield server


@pytest.fixture(scope="module")
def adventure(server):
    ask(server, "POST", "/api/v1/worlds/", slug="inn", name="Inn")
    ask(server, "PUT", "/api/game/v1/worlds/inn/npcs/ode/persona", archetype="ferryman")
    return ask(server, "POST", "/api/v1/adventures/", world="inn")["id"]


def ask(server, method, path, **body):
    answer = server.request(method, path, body or None, token=server.token)
    assert answer.status < 300, answer.text
    return answer.json()


@pytest.mark.parametrize("door", ["game", "openai"])
@pytest.mark.parametrize("manner", ["leaves", "stalls"])
def test_a_client_that_does_not_read_holds_nothing_up(server, stand_in, adventure, door, manner):
    player, chat = f"{door}-{manner}", f"/api/game/v1/adventures/{adventure}/npcs/ode/chat"
    line = {"player_id": player, "text": "Hello."}
    completion = {"model": f"ode@{adventure}", "user": player, "stream": True}
    completion["messages"] = [{"role": "user", "content": "Hello."}]
    path, body = (chat, line) if door == "game" else ("/v1/chat/completions", completion)
    asked, release = threading.Event(), threading.Event()
    long_reply = ["The river is wide. " * 50] * 20
    stand_in.queue(lambda request: asked.set() or Reply(long_reply, hold=release))

    client = HTTPConnection("127.0.0.1", server.port)
    client.connect()
    client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    headers = {"Authorization": f"Bearer {server.token}", "Accept": "text/event-stream"}
    client.request("POST", path, json.dumps(body), headers)
    assert asked.wait(TIMEOUT_SECONDS)
    if manner == "leaves":
        client.close()
    other = ask(server, "POST", chat, player_id="another", text="Good day.")
    release.set()

    deadline = time.monotonic() + TIMEOUT_SECONDS
    while (again := server.request("POST", chat, line, token=server.token)).status == 409:
        assert time.monotonic() < deadline
        time.sleep(POLL_SECONDS)
    client.close()
    turns = f"/api/v1/adventures/{adventure}/turns/?conversation={again.json()['conversation']}"
    assert ask(server, "GET", turns)["results"][1]["text"].startswith("The river is wide.")
    assert other["text"] == again.json()["text"] == "Is that so?"
    assert "Traceback" not in server.output


@pytest.fixture
def client(server):
    http = httpx2.Client(trust_env=False)
    with openai.OpenAI(
        base_url=f"{server.url}/v1", api_key=server.token, http_client=http
    ) as client:
        yield client


def read_text(stream):
    return (text for chunk in stream if (text := chunk.choices[0].delta.content))


def test_the_first_text_comes_before_the_model_ends(client, stand_in, adventure):
    release = threading.Event()
    stand_in.queue(Reply("Good evening. The ferry leaves at", hold=release))
    messages = [{"role": "user", "content": "Hello."}]

    texts = read_text(
        client.chat.completions.create(
            model=f"ode@{adventure}", messages=messages, user="early", stream=True
        )
    )

    assert (next(texts), stand_in.requests[-1].ended_at) == ("Good evening.", None)
    release.set()
    assert "".join(texts) == " The ferry leaves at"


def test_a_client_that_hangs_up_leaves_stored_what_it_read(client, stand_in, adventure):
    written = '"Good evening." He nods. "The ferry sank. Nobody knows'
    stand_in.queue(Reply([written], hold=threading.Event()), "Mind the step.")
    asked = {"model": f"ode@{adventure}", "user": "hasty"}
    messages = [{"role": "user", "content": "Hello."}]

    with client.chat.completions.create(**asked, messages=messages, stream=True) as stream:
        read = next(read_text(stream))
    assert stand_in.requests[-1].hung_up.wait(TIMEOUT_SECONDS)
    messages += [{"role": "assistant", "content": read}, {"role": "user", "content": "Well?"}]
    client.chat.completions.create(**asked, messages=messages)

    assert read == '"Good evening." He nods.'
    assert "He nods." in stand_in.requests[-1].prompt
    assert "sank" not in stand_in.requests[-1].prompt


def test_a_client_with_a_fixed_key_sends_its_token_as_an_extra_header(client, server, adventure):
    fixed = client.with_options(api_key="abc123")
    asked = {"model": f"ode@{adventure}", "messages": [{"role": "user", "content": "Hello."}]}
    page = (ROOT / "docs" / "openai.md").read_text(encoding="utf-8")
    [parameters] = re.findall(r"^```json\n(.*?)^```", page, re.DOTALL | re.MULTILINE)

    with pytest.raises(openai.AuthenticationError):
        fixed.chat.completions.create(**asked)
    stream = fixed.chat.completions.create(
        **asked, stream=True, **json.loads(parameters.replace("TOKEN", server.token))
    )

    assert "".join(read_text(stream)) == "Is that so?"
