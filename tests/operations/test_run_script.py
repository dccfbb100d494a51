"""`./run` in a copy of the checkout, with a stand-in for uv that installs two echoing programs."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict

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

# The real uv, which only plans an install for another platform, and then the stand-in.
PLANNING_UV = """#!/bin/sh
case "$*" in *--dry-run*) exec "$REAL_UV" "$@" --offline --python-platform "$PLATFORM";; esac
"$REAL_UV" "$@" --offline --python-platform "$PLATFORM" --dry-run || exit
"""
# Stands for a Python, or several, for which some package has no wheel.
REFUSING_UV = """#!/bin/sh
case "$*" in *--dry-run*) echo "$*" | grep -qE -e "$ACCEPTED" && exit; echo "No wheel" >&2; exit 2
esac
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


def put_before_uv(checkout, script):
    (checkout / ".tools" / "bin" / "uv").write_text(script + FAKE_UV)


NOT_ON_MUSL = {"mistralrs", "ml-dtypes", "onnx", "onnxruntime", "sentencepiece", "xllamacpp"}


@pytest.fixture
def run_on(checkout, monkeypatch):
    uv = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools" / "bin")
    if not uv:
        pytest.skip("Needs uv")
    put_before_uv(checkout, PLANNING_UV)
    monkeypatch.setenv("REAL_UV", uv)

    def run_on(platform, macos=""):
        monkeypatch.setenv("PLATFORM", platform)
        monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", macos or "15.0")
        return run(checkout)

    return run_on


@pytest.mark.parametrize(
    ("platform", "macos", "left_out"),
    [
        ("x86_64-manylinux_2_28", "", set()),
        ("aarch64-manylinux_2_28", "", set()),
        ("x86_64-pc-windows-msvc", "", set()),
        ("aarch64-apple-darwin", "14.0", set()),
        ("aarch64-apple-darwin", "13.0", {"onnxruntime"}),
        ("aarch64-apple-darwin", "12.0", {"onnx", "onnxruntime", "xllamacpp"}),
        # Markers in pyproject.toml keep mistralrs, onnxruntime and quickjs-ng off an Intel Mac.
        ("x86_64-apple-darwin", "13.0", set()),
        ("x86_64-unknown-linux-musl", "", NOT_ON_MUSL),
        ("aarch64-unknown-linux-musl", "", NOT_ON_MUSL),
    ],
)
def test_it_leaves_out_and_names_what_has_no_wheel(run_on, platform, macos, left_out):
    done = run_on(platform, macos)

    assert done.stdout.startswith("hearsay serve"), done.stderr
    assert set(re.findall(r"--no-install-package (\S+)", done.stderr)) == left_out
    assert set(re.findall(r"(\S+) has no build for this system", done.stderr)) == left_out


def test_it_says_so_where_a_required_package_has_no_wheel(run_on):
    done = run_on("i686-pc-windows-msvc")

    assert (done.returncode, done.stdout) == (1, "")
    assert "Hearsay can't be installed here. It needs a 64-bit Python" in done.stderr


@pytest.mark.parametrize(
    ("accepted", "chosen"),
    [
        ("--python 3.12 ", "3.12"),
        # Only when uv is free to download it.
        ("--python 3.14 --no-install", "3.14"),
    ],
)
def test_it_picks_another_python_when_wheels_are_missing(checkout, monkeypatch, accepted, chosen):
    put_before_uv(checkout, REFUSING_UV)
    monkeypatch.setenv("ACCEPTED", accepted)

    done = run(checkout)

    assert done.stdout.startswith("hearsay serve")
    assert f"--inexact --python {chosen} " in done.stderr


@pytest.mark.parametrize(
    ("platform", "pythons", "lacking"),
    [
        ("manylinux.*x86_64", (11, 12, 13, 14), set()),
        ("macosx.*(arm64|universal2)", (11, 12, 13, 14), set()),
        ("win_amd64", (11, 12, 13, 14), set()),
        ("win_arm64", (12, 13, 14), {"mistralrs", "psycopg-binary", "quickjs-ng", "xllamacpp"}),
    ],
)
def test_the_lock_has_wheels_for_the_pythons_that_it_picks(platform, pythons, lacking):
    packages = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    wheels = defaultdict(str)
    for package in packages:
        wheels[package["name"]] += "\n".join(wheel["url"] for wheel in package.get("wheels", []))
    del wheels["hearsay"]

    for minor in pythons:
        fitting = re.compile(rf"-none-any|-(cp3{minor}|abi3|none)-{platform}")
        assert {name for name, urls in wheels.items() if not fitting.search(urls)} == lacking
