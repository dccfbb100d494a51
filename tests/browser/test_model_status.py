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


def test_a_notice_does_not_scroll_the_opening_away(tab, call_api):
    path = f"/api/v1/adventures/{tab.adventure_id}/"
    details, held = call_api("GET", path), []
    tab.page.set_viewport_size({"width": 400, "height": 480})
    tab.page.route(f"**{path}", lambda route: held.append(route))
    tab.open()

    details["model"]["notice"] = "A smaller model stands in. " * 12
    for route in held:
        route.fulfill(json=details)

    expect(tab.page.get_by_text("A smaller model stands in.")).to_be_visible()
    tab.page.evaluate("() => new Promise((r) => requestAnimationFrame(() => setTimeout(r)))")
    assert tab.page.locator("[data-part=viewport]").evaluate("each => each.scrollTop") == 0
