"""What a real server does with a large body."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from exchange.limits import MB
from tests.game import PATIENCE_SECONDS
from tests.live_server import LiveServer
from tests.model_server import ModelServer

JSON, FORM = "application/json", "multipart/form-data; boundary=edge"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with ModelServer() as model, LiveServer(folder, model.environment()) as server:
        yield server


def post(server, headers, body=None):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("POST", "/api/v1/imports/", body, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize(
    ("kind", "megabytes", "status"), [(JSON, 33, 413), (FORM, 600, 413), (FORM, 400, 401)]
)
def test_a_large_body_is_refused_before_any_of_it_is_sent(server, kind, megabytes, status):
    headers = {"Content-Type": kind, "Content-Length": megabytes * MB, "Cookie": "sessionid=x"}

    assert post(server, headers)[0] == status


def test_a_body_of_no_stated_length_is_refused_at_the_limit(server):
    status, problem = post(server, {"Content-Type": JSON}, (bytes(MB) for _ in range(40)))

    assert (status, problem["code"]) == (413, "too_large")


def test_a_creators_large_upload_arrives_whole(server):
    part = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="%s"\r\n\r\n%s\r\n'
    body = part % (b"noise", b"\x1f\x8b" + bytes(33 * MB)) + part % (
        b"a.csv",
        b"keys,text\noar,Ash.",
    )
    headers = {"Content-Type": FORM, "Authorization": f"Bearer {server.token}"}

    status, result = post(server, headers, body + b"--edge--\r\n")

    assert (status, result["cards"]) == (201, 1)
