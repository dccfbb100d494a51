"""One real server, and each client built and installed as its users would have it."""

import importlib
import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.clients.relay import LossyRelay
from tests.live_server import ROOT, TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer, Reply

RUMOR = "Marta says that it lies under the pier."
LEFTOVERS = shutil.ignore_patterns("node_modules", "dist", ".venv", ".*_cache")


def speak(request):
    """Answer by the player's last words, so that tests in any language can direct the model."""
    line = request.prompt.rstrip().splitlines()[-1]
    if "slowly" in line:
        return Reply("Hm.", delay_seconds=60)
    if "story" in line:
        return Reply("Once there was a mill.", delay_seconds=0.06)
    if "ales" in line:
        return "Here you are. [emote: happy] [action: give(ale, 2)]"
    if "thief" in line:
        return "Yes, I heard." if "steal your honey cake" in request.prompt else "Of what?"
    if "Any news" in line and "under the pier" in request.prompt:
        return RUMOR
    return "Is that so?"


def copy_source(path, tree):
    return shutil.copytree(ROOT / path, tree / path, ignore=LEFTOVERS)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with ModelServer(speak) as model:
        env = model.environment() | {"HEARSAY_UPKEEP_MODEL": "none"}
        with LiveServer(tmp_path_factory.mktemp("site"), env) as server:
            yield server


@pytest.fixture(scope="package")
def env(server):
    """What the quick start sets. Python gets no way into this checkout."""
    own = {"HEARSAY": server.url, "TOKEN": server.token, "npm_config_prefer_offline": "true"}
    return server.env | own | {"PYTHONPATH": ""}


@pytest.fixture(scope="package")
def run(env):
    def run(folder, *command, **more_env):
        done = subprocess.run(
            command,
            cwd=folder,
            env=env | more_env,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def relay(server):
    with LossyRelay(server.port) as relay:
        yield relay


@pytest.fixture
def silent_url():
    """A server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def require_program(name, advice):
    path = os.pathsep.join([os.environ["PATH"], str(ROOT / ".tools" / "bin")])
    if not (program := shutil.which(name, path=path)):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"No {name} on PATH. {advice}")
    return program


@pytest.fixture(scope="package")
def npm():
    return require_program("npm", "Install Node 20 or later.")


@pytest.fixture(scope="package")
def js_project(npm, run, tmp_path_factory):
    """A folder in which the package that `npm pack` makes is installed."""
    project = tmp_path_factory.mktemp("js")
    source = copy_source("clients/js", tmp_path_factory.mktemp("source"))
    run(source, npm, "pack", "--pack-destination", project)
    (project / "package.json").write_text('{"type": "module"}')
    run(project, npm, "install", "--offline", *project.glob("*.tgz"))
    return project


@pytest.fixture(scope="package")
def python_project(run, tmp_path_factory):
    """A folder with the wheel, and a `.venv` that holds only it and what it needs."""
    uv = require_program("uv", "./run installs it.")
    project = tmp_path_factory.mktemp("python")
    run(project, uv, "build", "--wheel", "--out-dir", project, ROOT / "clients" / "python")
    run(project, uv, "venv", "--python", sys.executable)
    run(project, uv, "pip", "install", "--python", ".venv", *project.glob("*.whl"))
    return project


@pytest.fixture(scope="package")
def package(python_project):
    """`hearsay_client`, imported from its wheel."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(*python_project.glob("*.whl"))
        yield importlib.import_module("hearsay_client")
