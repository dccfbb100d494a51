"""`./run` in a copy of the checkout, with a stand-in for uv that installs two echoing programs."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.live_server import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-in is a shell script")

FAKE_UV = """#!/bin/sh
echo "uv $*"
mkdir -p "$UV_PROJECT_ENVIRONMENT/bin" && cd "$UV_PROJECT_ENVIRONMENT/bin"
for name in python hearsay pytest; do
    printf '#!/bin/sh\\necho "%s $* in $(pwd -P)"; exit 7' $name > $name && chmod +x $name
done
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my games"
    uv = folder / ".tools" / "bin" / "uv"
    uv.parent.mkdir(parents=True)
    uv.write_text(FAKE_UV)
    uv.chmod(0o755)
    for name in ("run", "uv.lock", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


def run(checkout, *arguments):
    command = [sys.executable, checkout / "run", *arguments]
    return subprocess.run(command, cwd=checkout.parent, capture_output=True, text=True)


def test_it_serves_by_default_and_passes_on_arguments_folder_and_exit_code(checkout):
    assert run(checkout).stdout == f"hearsay serve in {checkout.parent}\n"

    done = run(checkout, "import", "card.png")

    assert (done.stdout, done.returncode) == (f"hearsay import card.png in {checkout.parent}\n", 7)


def test_it_installs_again_only_when_the_lock_file_changes(checkout):
    assert "uv sync" in run(checkout).stderr
    assert run(checkout).stderr == ""

    (checkout / "uv.lock").write_text("# Upgraded")

    assert "uv sync" in run(checkout).stderr


def test_only_testing_installs_the_tools_and_serving_never_removes_them(checkout):
    assert {"--no-dev", "--inexact"} <= set(run(checkout).stderr.split())

    testing = run(checkout, "test", "-k", "undo")

    assert "uv sync" in testing.stderr
    assert "--no-dev" not in testing.stderr
    assert f"{checkout / 'tests'} -k undo" in testing.stdout
