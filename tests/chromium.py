"""Finds the browser for tests marked `browser`, and skips them on a machine without one."""

import os
import shutil

import pytest

# The headless shell opens a page in less than half the time.
PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)


def find_chromium():
    """Return the path in CHROMIUM, or else of the first browser on PATH, or None."""
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("browser") and not find_chromium():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("No Chromium on PATH. Install it, or set CHROMIUM to its path.")
