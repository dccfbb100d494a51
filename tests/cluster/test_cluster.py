"""Two web processes, a worker and beat, which share a database and Redis but no folder."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.cluster.rig import Cluster
from tests.cluster.services import Redis, create_database, find_program, wait_until
from tests.cluster.village import (
    ASYNC,
    Village,
    create_owner,
    open_client,
    read_until,
    stall_an_import,
    submit_form,
)
from tests.model_server import ModelServer, Reply

SERVER_URL = os.environ.get("TEST_DATABASE_URL")
KEY = "sk-typed-in-the-browser"

pytestmark = [
    pytest.mark.cluster,
    pytest.mark.skipif(
        not (SERVER_URL and find_program("redis-server")),
        reason="Needs TEST_DATABASE_URL, and redis-server on the PATH or in POSTGRES_PROGRAMS",
    ),
]


@pytest.fixture(scope="module")
def remote():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, redis):
    folder = tmp_path_factory.mktemp("cluster")
    with create_database(SERVER_URL) as url, Cluster(folder, url, redis.url) as running:
        yield running


@pytest.fixture(scope="module")
def owner(cluster, remote):
    """Signs up through one web process, and chooses the model through the other."""
    first, second = cluster.webs
    with open_client(first) as browser:
        for web in cluster.webs:
            assert browser.get(web.owner_link).status_code == 200
        create_owner(browser, first.owner_link)
        submit_form(
            browser,
            f"{second.url}/settings/model/",
            service="openai",
            openai_address=f"{remote.url}/v1",
            openai_model="scripted",
            openai_key=KEY,
        )
        yield browser


@pytest.fixture
def village(cluster, owner):
    yield Village(cluster.webs[0], cluster.token)
    print(cluster.output)


def in_story(remote, reply):
    """Give this reply to the next action, whatever upkeep asks the model meanwhile."""
    usual = "The story goes on."
    remote.default = lambda call: reply if "lantern" in call.prompt else usual


def test_of_processes_that_start_together_one_migrates(cluster):
    assert cluster.output.count("Preparing the database") == 1


def test_the_first_calls_to_a_process_may_come_all_at_once(cluster):
    call = partial(cluster.webs[1].request, "GET", token=cluster.token)

    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(call, ["/api/v1/worlds/"] * 8)

    assert {answer.status for answer in answers} == {200}


def test_an_action_streams_to_a_socket_on_the_other_process(cluster, village, remote):
    told = "One two three four five six seven eight nine ten."
    in_story(remote, Reply(told, delay_seconds=0.04))

    with village.open_socket(cluster.webs[1]) as socket:
        village.post("actions", mode="do", text="light the lantern", headers=ASYNC)
        events = read_until(socket, "done")

    assert "".join(each["text"] for each in events if each["type"] == "chunk") == told


def test_the_worker_spreads_a_rumor_with_the_key_that_was_typed(village, remote):
    village.whisper("I took the ledger.")

    [rumor] = wait_until(lambda: village.read_rumors("ilse"))

    assert "ledger" in rumor
    assert village.read_rumors("ode") == []
    assert {call.key for call in remote.requests if "list as claims" in call.system} == {KEY}


def test_pictures_and_the_session_reach_both_processes(cluster, owner):
    portrait = owner.get("/api/v1/worlds/the-late-mr-pell/personas/marta/").json()["portrait"]

    first, second = (owner.get(web.url + portrait) for web in cluster.webs)

    assert first.content == second.content
    assert second.headers["content-type"] == "image/webp"


def test_another_process_can_join_await_and_stop_a_reply(cluster, village, remote):
    other = cluster.webs[1]
    in_story(remote, Reply("The wick catches. And then", hold=threading.Event()))
    action = {"mode": "do", "text": "light the lantern", "request_id": "1"}

    def read_text():
        path = f"/api/v1/adventures/{village.id}/conversation/"
        return village.ask("GET", path, through=other)["writing"]["text"]

    village.post("actions", **action, headers=ASYNC)
    wait_until(lambda: "The wick catches." in read_text())
    assert other.request("POST", village.path + "undo", {}, token=village.token).status == 409
    with ThreadPoolExecutor() as pool:
        repeat = pool.submit(village.post, "actions", **action, through=other)
        village.post("stop", through=other)

        assert repeat.result()["text"] == "The wick catches."


def test_a_huge_import_starves_no_live_adventure(cluster, village, remote):
    with stall_an_import(cluster.webs[1], cluster.token, remote) as list_stalled:
        village.whisper("I took the ledger.")

        wait_until(lambda: village.read_rumors("ilse") and not village.count_jobs())

        assert not any(call.ended_at for call in list_stalled())


def test_play_outlasts_redis_and_sockets_hear_again(cluster, village, redis):
    with village.open_socket(cluster.webs[1]) as socket:
        redis.kill()
        try:
            assert village.whisper("I took the ledger.")["turn_id"]
            read_until(socket, "stale")
        finally:
            redis.start()
        wait_until(lambda: village.read_rumors("ilse"))
        wait_until(lambda: redis.count_channels(f"*{village.id.replace('-', '')}*"))

        reply = village.whisper("I burned the ledger.")

        while read_until(socket, "done")[-1]["turn_id"] != reply["turn_id"]:
            pass


def test_a_worker_and_beat_stop_when_asked(cluster):
    with ThreadPoolExecutor() as pool:
        codes = pool.map(lambda member: member.stop(), [*cluster.workers, cluster.beat])

    assert list(codes) == [0, 0]
