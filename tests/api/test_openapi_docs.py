"""The OpenAPI documents are complete, and the APIs keep to what they and docs/api.md say."""

import json
from types import SimpleNamespace

import jsonschema_rs
import pytest
import schemathesis
from django.test import Client

from api.game import replies
from api.openapi_docs.postprocessing import list_operations
from inference.interface import Failure, ModelError
from tests.api.site import DOCUMENTS, Site, read_document
from tests.scripted import Hold

each_api = pytest.mark.parametrize("api", DOCUMENTS)


def list_bodies(document):
    for path, method, operation in list_operations(document):
        for status, body in [
            ("request", operation.get("requestBody", {})),
            *operation["responses"].items(),
        ]:
            for media_type, media in body.get("content", {}).items():
                if media["schema"].get("format") != "binary":
                    yield f"{method} {path} {status}", media_type, media
    for name, response in document["components"]["responses"].items():
        yield name, *next(iter(response["content"].items()))


@each_api
def test_the_document_is_valid_openapi(api):
    document = read_document(api)
    names = [operation["operationId"] for _, _, operation in list_operations(document)]

    schemathesis.openapi.from_dict(document).validate()
    assert len(names) == len(set(names))


@each_api
def test_every_operation_has_a_summary_and_its_errors(api):
    operations = list(list_operations(read_document(api)))

    bare = [f"{method} {path}" for path, method, each in operations if not each.get("summary")]
    assert not bare, f"Give these views a docstring: {bare}"
    assert all({"400", "401", "404", "429"} <= each["responses"].keys() for *_, each in operations)


@each_api
def test_every_body_has_an_example_that_fits_its_schema(api):
    document = read_document(api)
    bodies = list(list_bodies(document))

    bare = [where for where, _, media in bodies if "example" not in media]
    assert not bare, f"Add examples to api/openapi_docs/example_values.py for {bare}"
    misfits = [
        f"{where}: {error.message}"
        for where, media_type, media in bodies
        if media_type.endswith("json")
        for error in jsonschema_rs.Draft202012Validator(
            media["schema"] | {"components": document["components"]}
        ).iter_errors(media["example"])
    ]
    assert not misfits, "\n".join(misfits)


def test_chat_and_actions_describe_their_streams_and_limits():
    document = read_document("game")
    operations = {each["operationId"]: each for *_, each in list_operations(document)}

    for name in ("chat", "act", "retry"):
        stream = operations[name]["responses"]["200"]["content"]["text/event-stream"]
        assert "event: done" in stream["example"]
        assert "503" in operations[name]["responses"]
    assert "Retry-After" in document["components"]["responses"]["Error429"]["headers"]


@each_api
def test_no_field_of_a_request_has_a_default_that_would_make_a_client_require_it(api):
    schemas = read_document(api)["components"]["schemas"]
    requests = {name: each for name, each in schemas.items() if name.endswith(("In", "Request"))}

    fields = [field for each in requests.values() for field in each.get("properties", {}).values()]
    assert [field for field in fields if field.keys() & {"default", "readOnly"}] == []
    assert any("By default `false`." in field.get("description", "") for field in fields)


def test_every_body_refuses_an_unknown_or_wrong_field_by_name(transactional_db, model):
    site = Site(model)
    client = Client(headers=site.headers)
    faults = []

    for api in DOCUMENTS:
        for path, method, operation in list_operations(read_document(api)):
            media = operation.get("requestBody", {}).get("content", {}).get("application/json")
            if not media:
                continue
            names = [
                each["name"] for each in operation.get("parameters", ()) if each["in"] == "path"
            ]
            url = path.format(**{name: site.fill_path(path, name) or "1" for name in names})
            example = site.fill_fields(path, media["example"])
            for field in ("misspelt", next(iter(example))):
                body = json.dumps(example | {field: [[[]]]})
                answer = client.generic(method.upper(), url, body, "application/json")
                named = answer.json().get("errors", ()) if answer.status_code == 400 else ()
                if not any(each.partition(".")[0] == field for each in named):
                    faults.append(f"{method} {path} {field}: {answer.content[:200]}")

    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("query", ["limit=0", "limit=many", "order=best", "cursor=x"])
def test_a_wrong_page_is_refused_by_name(stranger, query):
    answer = stranger.send("GET", f"/api/v1/worlds/?{query}")

    assert (answer.status_code, list(answer.json()["errors"])) == (400, [query.partition("=")[0]])


def test_a_chat_s_request_id_survives_a_failure_and_refuses_another_body(game):
    game.add_npc("marta")
    line = {"text": "A room.", "player_id": "ana", "request_id": "1", "max_tokens": 30}
    game.model.queue(ModelError(Failure.UNAVAILABLE, "Down."), "Upstairs.")

    assert game.post("npcs/marta/chat", **line, strict=True).status_code == 503
    first = game.call("npcs/marta/chat", **line, timeout_ms=60_000)

    assert (first["text"], game.model.requests[-1].max_tokens) == ("Upstairs.", 30)
    assert game.call("npcs/marta/chat", **line) == first
    assert game.post("npcs/marta/chat", **line, situation="Rain.").status_code == 409
    assert len(game.model.requests) == 2


def test_the_wait_for_a_turn_counts_against_timeout_ms(game, monkeypatch):
    game.add_npc("marta")
    clock = iter([0, 61])
    monkeypatch.setattr(replies, "time", SimpleNamespace(monotonic=clock.__next__))

    assert game.chat("marta", "A room.", timeout_ms=60_000, reply=Hold())["degraded"]
