"""The example game, started by its one command and played in a browser."""

import os
import re
import signal
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import PATIENCE_MS, WatchedBrowser
from tests.chromium import find_chromium
from tests.clients.conftest import copy_source

# In place of ./run, so that the game "starts" the server that these tests share.
RUN = """#!/bin/sh
case $1 in
  token) echo "$SHARED_TOKEN" ;;
  serve) echo "$SHARED_OUTPUT"; exec sleep 600 ;;
esac
"""


@pytest.fixture
def village_url(npm, server, env, tmp_path):
    copy_source("clients/js", tmp_path)
    copy_source("examples/village", tmp_path)
    (tmp_path / "run").write_text(RUN)
    (tmp_path / "run").chmod(0o755)
    shared = {"SHARED_TOKEN": server.token, "SHARED_OUTPUT": server.output}
    with subprocess.Popen(
        [npm, "--prefix", "examples/village", "start"],
        cwd=tmp_path,
        env=env | shared | {"HEARSAY": "", "TOKEN": "", "PORT": "0"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as game:
        try:
            yield next(line.split()[2] for line in game.stdout if line.startswith("Play at"))
        finally:
            os.killpg(game.pid, signal.SIGTERM)


def press(page, *labels):
    for label in labels:
        page.get_by_role("button", name=label).click()


def ask_bram(page):
    page.get_by_label("Talk to").select_option("Bram")
    page.get_by_label("What you say").fill("Heard of any thief?")
    page.keyboard.press("Enter")
    return page.locator("#log .said")


@pytest.mark.browser
def test_a_theft_that_marta_sees_turns_bram_and_closes_the_gate(village_url, server):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        browser = WatchedBrowser(chromium, village_url)
        context, finished = browser.new_context(reduced_motion="reduce"), []
        context.on("requestfinished", lambda request: finished.append(request))
        seen, unseen = context.new_page(), context.new_page()
        seen.goto("/")
        unseen.goto("/")
        expect(seen.locator("#bram")).to_contain_text("No quarrel")

        press(seen, "Steal the cake")
        press(unseen, "Ring the bell", "Steal the cake")

        expect(seen.locator("#log .rumor")).to_contain_text("Marta tells Bram")
        expect(seen.locator("#scene")).to_have_class(re.compile(r"\bclosed\b"))
        expect(seen.locator("#bram")).to_contain_text("Against you")
        expect(ask_bram(seen)).to_have_text("Bram: Yes, I heard.")
        expect(ask_bram(unseen)).to_have_text("Bram: Of what?")
        press(seen, "Go to the gate")
        press(unseen, "Go to the gate")
        expect(seen.locator("#log")).to_contain_text("The gate is shut.")
        expect(unseen.locator("#log")).to_contain_text("You win.")

        assert browser.problems == []
        traffic = "".join(f"{each.headers} {each.response().text()}" for each in list(finished))
        assert "Bearer hsp_" in traffic
        assert server.token not in traffic
