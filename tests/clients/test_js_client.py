"""The JavaScript client against a real server. Its tests are in client.test.js."""

import shutil
from pathlib import Path


def test_its_own_tests_pass(js_project, run, relay, silent_url):
    tests = shutil.copy(Path(__file__).with_name("client.test.js"), js_project)

    run(js_project, "node", tests, LOSSY=relay.url, SILENT=silent_url)

    assert min(relay.pauses) >= 0.29
