"""What the play page says of the built-in model. Its status is written into the API's answer."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_page_starts_the_model_and_shows_its_progress_and_its_speed(tab):
    status = {"built_in": True, "progress": {"message": "Downloading Tale", "fraction": 0.25}}

    def answer(route):
        details = route.fetch().json()
        route.fulfill(json=details | {"model": details["model"] | status})

    page = tab.page
    page.route(f"**/api/v1/adventures/{tab.adventure_id}/", answer)
    with page.expect_response("**/prepare") as prepared:
        tab.open()
    assert prepared.value.ok
    bar = page.get_by_role("progressbar", name="Downloading Tale")
    expect(bar).to_have_attribute("value", "0.25")

    status |= {"progress": None, "notice": "It writes 2.5 tokens a second."}
    expect(bar).to_be_hidden()
    expect(page.get_by_role("link", name="Choose another model")).to_be_visible()

    page.get_by_role("button", name="Dismiss").click()
    status["notice"] = "It writes 2.7 tokens a second."
    tab.take_turn("wait")
    expect(page.get_by_text("tokens a second")).to_be_hidden()
    page.unroute_all(behavior="ignoreErrors")
