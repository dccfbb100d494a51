from uuid import uuid4

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

STATE = {
    "name": "Ada",
    "class": "Thief",
    "location": "the inn",
    "stats": {"hp": {"value": 8, "max": 10}},
    "skills": {"Stealth": {"value": 2, "triggers": ["sneak"]}},
    "inventory": {"coin": 3},
    "quests": {"Find the bell": "active"},
    "fields": {"sky": {"value": "rain", "choices": ["rain", "sun"]}, "wet": True},
    "dice": {},
}


@pytest.fixture
def adventure_id(call_api):
    slug = f"inn-{uuid4().hex}"
    world = {"slug": slug, "name": "The Inn", "opening": "Rain falls.", "state": STATE}
    call_api("POST", "/api/v1/worlds/", world)
    return call_api("POST", "/api/v1/adventures/", {"world": slug})["id"]


def find_items(play):
    return play.panel.get_by_role("list", name="Inventory").get_by_role("listitem")


def test_the_sheet_follows_the_story_and_its_undoing(play):
    play.open_tab("Sheet")

    play.take_turn("take two apples and drop the lute")
    expect(find_items(play)).to_have_text(["coin×3", "apples×2"])
    expect(play.turns.nth(1).get_by_role("listitem")).to_have_text(
        ["Gained 2 apples", "Refused · Can't lose 1 lute: you have none"]
    )

    play.press("Undo")
    expect(find_items(play)).to_have_text(["coin×3"])


def test_a_roll_shows_under_its_action(play):
    play.take_turn("sneak past the dog")

    expect(play.turns.nth(1)).to_contain_text("Stealth check: rolled")


def test_a_correction_is_checked_and_reaches_other_tabs_and_the_narrator(play, model):
    other = play.open_second_tab()
    other.open_tab("Sheet")
    play.open_tab("Sheet")
    play.panel.get_by_role("button", name="Correct the sheet").click()
    play.panel.get_by_role("button", name="Remove coin").click()
    play.page.keyboard.press("Enter")
    play.page.keyboard.type("<b>map</b>")
    hp = play.panel.get_by_label("hp", exact=True)

    hp.fill("11")
    play.panel.get_by_role("button", name="Save sheet").click()
    expect(play.alert).to_have_text("hp can't go above 10.")
    expect(hp).to_be_focused()
    hp.fill("4")
    hp.press("Enter")

    expect(find_items(other)).to_have_text(["<b>map</b>×1"])
    play.take_turn("wait")
    assert "hp 4/10" in model.requests[0].prompt


def test_a_slow_sheet_says_that_it_is_loading(play):
    reads = []
    play.page.route("**/state", lambda route: reads.append(route))
    play.open_tab("Sheet")
    expect(play.panel.get_by_text("Loading…")).to_be_visible()

    play.page.unroute_all()

    expect(play.panel.get_by_role("heading", name="Ada")).to_be_visible()
    expect(play.panel.get_by_text("Loading…")).to_be_hidden()
