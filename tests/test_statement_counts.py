"""The SQL that a Say costs on a real server. `benchmarks.cost --list` shows the statements."""

from statistics import median

import pytest

from tests.counted_server import CountedServer
from tests.model_server import ModelServer

MOST_FOR_A_SAY = 36
MOST_FOR_ITS_JOBS = 65
WORLD = "/api/game/v1/worlds/harbor"
PLACES = {"marta": "the inn", "ode": "the inn", "bram": "the bakery"}
GOODS = ("ledger", "lantern", "compass", "anchor", "letter", "bell", "chart")


@pytest.fixture(scope="module")
def says(tmp_path_factory):
    """The statements of each Say but the first two. Two characters hear it, and tell a third."""
    with ModelServer("Marta frowns.") as model:
        env = model.environment("openai") | {"HEARSAY_UPKEEP_MODEL": "none"}
        with CountedServer(tmp_path_factory.mktemp("counted"), env) as server:
            url = start_at_the_inn(server)

            def say(thing):
                action = {"mode": "say", "text": f"I stole the {thing} from the harbor master."}
                return server.list_statements(lambda: server.call("POST", f"{url}/actions", action))

            return [say(thing) for thing in GOODS][2:]


def start_at_the_inn(server):
    server.call("POST", "/api/v1/worlds/", {"slug": "harbor", "name": "Harbor", "opening": "Rain."})
    for npc, place in PLACES.items():
        server.call("PUT", f"{WORLD}/npcs/{npc}/persona", {"archetype": npc, "place": place})
    server.call("PUT", f"{WORLD}/links/marta/bram", {"relationship": "aunt", "leak_chance": 1})
    started = server.call("POST", "/api/v1/adventures/", {"world": "harbor"})
    url = f"/api/game/v1/adventures/{started['id']}"
    server.call("PATCH", f"{url}/state", {"location": "the inn"})
    return url


def count_inserts(statements, table):
    return sum(sql.startswith("INSERT") and f'INTO "{table}"' in sql for sql in statements)


def test_the_count_sees_the_threads_of_requests_and_of_jobs(says):
    for say in says:
        assert count_inserts(say["request"], "turns_turn") == 2
        assert count_inserts(say["jobs"], "personas_rumor")


def test_a_say_takes_few_statements(says):
    assert median(len(say["request"]) for say in says) <= MOST_FOR_A_SAY


def test_the_jobs_of_a_say_take_few_statements(says):
    assert median(len(say["jobs"]) for say in says) <= MOST_FOR_ITS_JOBS
