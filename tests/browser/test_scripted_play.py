from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

pytestmark = pytest.mark.browser

SCRIPT = {
    "input": """addStoryCard("%", "Greeting: Ahoy", "class", "Settings", "Change it above.");
        if (text.includes("break")) sink();
        text.includes("/hi") ? {text: storyCards[0].entry, stop: true} : {text}""",
}


def test_a_player_configures_a_script_and_its_creator_finds_its_error(context, call_api, model):
    slug = f"ship-{uuid4().hex}"
    call_api("POST", "/api/v1/worlds/", {"slug": slug, "name": slug, "opening": "Waves."})
    call_api("PUT", f"/api/v1/worlds/{slug}/scripts/", SCRIPT)
    adventure = call_api("POST", "/api/v1/adventures/", {"world": slug})
    play = PlayPage(context.new_page(), adventure["id"]).open()
    page = play.page

    play.take_turn("wait")
    play.open_tab("Cards")
    cards = page.get_by_role("region", name="Written by the world’s script")
    cards.locator("summary").click()
    cards.get_by_label("Entry").fill("Greeting: Avast")
    cards.get_by_role("button", name="Save").click()
    expect(cards.get_by_label("Entry")).to_be_hidden()
    play.take_turn("/hi")
    expect(page.get_by_role("paragraph").filter(has_text="Greeting: Avast").first).to_be_visible()

    play.take_turn("break the mast")
    expect(page.get_by_text("script failed on your action")).to_be_visible()
    play.switch_tab("Context")
    expect(play.panel).to_contain_text("Input, line 2: ReferenceError")

    page.goto(f"/admin/adventures/world/?q={slug}")
    page.get_by_role("link", name=slug).click()
    page.get_by_role("link", name="Script", exact=True).click()
    expect(page.get_by_text("Error in Input, line 2")).to_be_visible()
