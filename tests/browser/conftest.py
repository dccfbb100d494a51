"""One real server, one scripted model and one Chromium, shared by the browser tests.

They are scoped to this package because Playwright keeps an event loop running in this thread,
under which later tests could neither use the ORM nor start a loop of their own.
"""

from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.play_page import PlayPage
from tests.chromium import find_chromium
from tests.live_server import LiveServer
from tests.model_server import ModelServer

PATIENCE_MS = 20_000
OWNER = "owner"
PASSWORD = "a long walk to the lighthouse"


class WatchedBrowser:
    """Notes script errors, policy breaches, missing files and other hosts, on every page."""

    def __init__(self, chromium, site_url):
        self.problems = []
        self._chromium = chromium
        self._site_url = site_url

    def new_context(self, **options):
        context = self._chromium.new_context(**{"base_url": self._site_url} | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", self._note_console)
        context.on("response", self._note_response)
        context.on("request", self._note_request)
        context.on("weberror", lambda error: self.problems.append(error.error.message))
        return context

    def _note_console(self, message):
        # The browser also logs refused requests, which some tests cause on purpose.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.problems.append(message.text)

    def _note_response(self, response):
        if response.status >= 400 and "/static/" in response.url:
            self.problems.append(f"{response.status} {response.url}")

    def _note_request(self, request):
        if not request.url.startswith(self._site_url):
            self.problems.append(f"Another host: {request.url}")


@pytest.fixture(scope="package")
def browser(server):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        yield WatchedBrowser(chromium, server.url)


@pytest.fixture(autouse=True)
def problems(browser):
    """Fail the test if any page had a problem, whoever opened it."""
    yield browser.problems
    found = browser.problems.copy()
    browser.problems.clear()
    assert found == []


@pytest.fixture(scope="package")
def model_server():
    with ModelServer() as model_server:
        yield model_server


@pytest.fixture
def model(model_server):
    model_server.requests.clear()
    return model_server


@pytest.fixture(scope="package")
def server(tmp_path_factory, model_server):
    # Upkeep runs without a model, or it would take the replies that a test has queued.
    env = model_server.environment() | {"HEARSAY_UPKEEP_MODEL": "none"}
    with LiveServer(tmp_path_factory.mktemp("site"), env=env) as server:
        yield server


@pytest.fixture(scope="package")
def owner_cookies(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.owner_link)
        page.get_by_label("Username").fill(OWNER)
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        with page.expect_navigation():
            page.get_by_role("button", name="Create account").click()
        return context.storage_state()


@pytest.fixture(scope="package")
def call_api(server, owner_cookies):
    token = server.issue_token(OWNER)

    def call_api(method, path, body=None):
        answer = server.request(method, path, body, token=token)
        assert answer.status < 300, answer.text
        return answer.json() if answer.text else None

    return call_api


@pytest.fixture
def context(browser, owner_cookies):
    """The owner's browser."""
    with browser.new_context(storage_state=owner_cookies) as context:
        yield context


@pytest.fixture
def adventure_id(call_api):
    slug = f"inn-{uuid4().hex}"
    world = {"slug": slug, "name": "The Inn", "opening": "Rain falls.", "authors_note": "Be eerie."}
    call_api("POST", "/api/v1/worlds/", world)
    card = {"world": slug, "title": "Lantern", "keys": ["lantern"], "text": "It burns green."}
    call_api("POST", "/api/v1/cards/", card)
    return call_api("POST", "/api/v1/adventures/", {"world": slug})["id"]


@pytest.fixture
def tab(context, adventure_id, model):
    """A tab that has not opened the adventure yet."""
    return PlayPage(context.new_page(), adventure_id)


@pytest.fixture
def play(tab):
    return tab.open()
