"""The manual's examples, run as they are written against a real server and a stand-in model."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from inference.backends.openai_fields import parse_extra_fields
from tests.docs.manual import EXAMPLE, PAGES, list_examples, read
from tests.exchange.files import make_character, make_chunk, make_png, make_story_cards
from tests.live_server import HEARSAY, TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer

RUNNERS = {
    "sh": ["sh", "-ec"],
    "python": [sys.executable, "-c"],
}
RUMOR = "Marta says that it lies under the pier."

# The languages of each page's examples, in order. A new example fails until it is listed here.
RUN_HERE = {
    "actions.md": "json json",
    "api.md": "sh " * 15 + "json",
    "backup.md": "sh sh",
    "clients.md": "js python js python js",  # In tests/clients.
    "deploying.md": "sh",
    "exporting.md": "sh",
    "importing.md": "sh sh",
    "macros.md": "text sh",  # The text is no code.
    "model-servers.md": "sh json",
    "models.md": "sh",
    "monitoring.md": "sh",
    "openai.md": "python json",  # tests/api/test_live.py sends the JSON.
    "players.md": "sh sh",
    "quickstart.md": "sh js js python python sh",  # tests/clients runs the JavaScript and Python.
    "running.md": "sh",
    "scripts.md": "js",  # In tests/adventures/test_scripted_turns.py.
    "state.md": "json",
    "time.md": "sh",
    "tokens.md": "sh",
}
# These need another service, or are themselves a way to install, test or measure Hearsay.
RUN_ELSEWHERE = ("docker ", "caddy ", "scrape_configs", "postgres://", "./run test", "benchmarks.")


def is_run_here(code):
    return code != "./run\n" and not any(words in code for words in RUN_ELSEWHERE)


def list_commands(page):
    return list(filter(is_run_here, list_examples(page, "sh")))


def speak_from_prompt(request):
    has_heard = "nosy baker" in request.system and "under the pier" in request.prompt
    return RUMOR if has_heard else "Is that so?"


@pytest.fixture(scope="module")
def stand_in():
    with ModelServer(speak_from_prompt) as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def env(stand_in, tmp_path_factory):
    """An environment with the `hearsay` command of this checkout, and the stand-in as its model."""
    command = tmp_path_factory.mktemp("bin") / "hearsay"
    command.write_text(f'#!/bin/sh\nexec {shlex.join(HEARSAY)} "$@"\n')
    command.chmod(0o755)
    return stand_in.environment() | {
        "PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}",
        "HEARSAY_UPKEEP_MODEL": "none",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture(scope="module")
def server(env, tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("live"), env) as server:
        server.env |= {"HEARSAY": server.url, "TOKEN": server.token}
        yield server


def run(server, code, language="sh"):
    done = subprocess.run(
        [*RUNNERS[language], code],
        env=server.env,
        cwd=server.folder,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_after_quick_start(server, page):
    """Run the page's commands after the quick start's, in a world of the page's own."""
    code = "".join([list_commands("quickstart.md")[1], "echo START\n", *list_commands(page)])
    return run(server, code.replace("harbor", Path(page).stem)).partition("START\n")[2]


def test_every_example_is_run():
    found = {
        page.name: " ".join(kind for kind, code in EXAMPLE.findall(read(page)) if is_run_here(code))
        for page in PAGES
    }

    assert {page: kinds for page, kinds in found.items() if kinds} == RUN_HERE


def test_the_quick_start_makes_a_token(server):
    code = list_commands("quickstart.md")[0].replace("./run", "hearsay")

    token = run(server, code + "echo $TOKEN").strip()

    assert server.request("GET", "/api/v1/worlds/", token=token).status == 200


def test_the_quick_start_hears_the_secret_from_the_other_persona(server):
    assert RUMOR in run(server, list_commands("quickstart.md")[1]).splitlines()[-1]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("api.md", ["event: done", "sailing on Sunday", '"activity"', '"coin": 3', '"personas"']),
        ("time.md", ['"clock":"real"', "Europe/Berlin", '"degraded": false']),
        ("tokens.md", ['"token": "hsp_']),
        ("macros.md", ["Fondness"]),
        ("players.md", ['"player_id": "bo"', "Unlinked"]),
        ("exporting.md", [".hearsay", ".png", "story.md"]),
    ],
)
def test_the_examples_that_continue_the_quick_start(server, page, expected):
    output = run_after_quick_start(server, page)

    assert [words for words in expected if words not in output] == []


def test_the_error_shown_is_the_one_answered(server):
    adventure = run(server, list_commands("quickstart.md")[1].replace("harbor", "bay") + "echo $ID")
    observe = f"/api/game/v1/adventures/{adventure.split()[-1]}/npcs/bram/observe"

    answer = server.request("POST", observe, {"events": [{"speaker": "Ana"}]}, token=server.token)

    assert answer.json() == json.loads(list_examples("api.md", "json")[0])


def test_the_actions_shown_are_the_ones_answered(server, stand_in):
    adventure = run(server, list_commands("quickstart.md")[1].replace("harbor", "tap") + "echo $ID")
    chat = f"/api/game/v1/adventures/{adventure.split()[-1]}/npcs/marta/chat"
    request, shown = map(json.loads, list_examples("actions.md", "json"))
    stand_in.queue("Here you are. [action: give(ale, 2)]")

    answer = server.request("POST", chat, request, token=server.token).json()

    assert {name: answer[name] for name in shown} == shown


def test_the_official_client_streams_a_reply(server, stand_in):
    run(server, list_commands("quickstart.md")[1].replace("harbor", "inn"))
    stand_in.queue("Top of the stairs.")

    assert run(server, list_examples("openai.md", "python")[0], "python") == "Top of the stairs."


def test_the_starting_state_begins_an_adventure(server):
    state = json.loads(list_examples("state.md", "json")[0])
    world = {"slug": "isle", "name": "Isle", "state": state}
    start = {"world": "isle", "answers": {"What is your name?": "Ada"}}

    server.request("POST", "/api/v1/worlds/", world, token=server.token)
    adventure = server.request("POST", "/api/v1/adventures/", start, token=server.token).json()

    path = f"/api/game/v1/adventures/{adventure['id']}/state"
    sheet = server.request("GET", path, token=server.token).json()
    assert (sheet["name"], sheet["stats"]) == ("Ada", {"nerve": 8, "crowns": 5})


def test_the_extra_fields_are_accepted():
    [fields] = list_examples("model-servers.md", "json")

    assert parse_extra_fields(fields) == json.loads(fields)


def test_the_imports_make_a_world_and_add_to_it(server):
    (server.folder / "odile.png").write_bytes(make_png(make_chunk(make_character())))
    (server.folder / "lore.json").write_text(json.dumps(make_story_cards(2)))
    with ZipFile(server.folder / "collection.zip", "w") as collection:
        collection.write(server.folder / "odile.png", "odile.png")
    with ZipFile(server.folder / "Auto-Cards-main.zip", "w") as script:
        for name in ("library", "input", "context", "output"):
            (server.folder / f"{name}.js").write_text(f"// Loose {name}")
            script.writestr(f"Auto-Cards-main/src/{name}.js", f"// Zipped {name}")

    run(server, "".join(list_commands("importing.md")))

    owner = server.issue_token("owner", "--admin")
    cards = server.request("GET", "/api/v1/cards/?world=odile", token=owner).json()["results"]
    assert [card["title"] for card in cards] == ["Isle 0", "Isle 1"]
    script = server.request("GET", "/api/v1/worlds/odile/scripts/", token=owner).json()
    assert (script["input"], script["enabled"]) == ("// Zipped input", False)


@pytest.mark.parametrize("page", ["monitoring.md", "model-servers.md"])
def test_the_doctor_finds_nothing_wrong(server, page):
    assert "is up to date" in run(server, list_commands(page)[0])


def test_a_backup_is_restored(env, tmp_path):
    stopped = LiveServer(tmp_path, env).skip_migrations()

    run(stopped, "".join(list_commands("backup.md")))

    assert len(list(stopped.data_dir.glob("backups/before-restore-*"))) == 1


@pytest.mark.parametrize("page", ["running.md", "models.md", "deploying.md"])
def test_the_server_starts(env, stand_in, tmp_path, page):
    code = list_commands(page)[0].replace("hearsay serve", "exec hearsay serve --port 0")
    code = code.replace("http://localhost:11434", stand_in.url).replace("0.0.0.0", "127.0.0.1")

    with LiveServer(tmp_path, env, command=("sh", "-ec", code)).skip_migrations() as server:
        assert server.owner_link
