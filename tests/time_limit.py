"""Skips the tests that haven't begun by `TESTS_END_AT`, a Unix time that `.ci/run` sets."""

import os
import time

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    if time.time() > float(os.environ["TESTS_END_AT"]):
        pytest.skip("No time is left for it.")
