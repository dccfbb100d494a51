import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def adventure_id(call_api):
    slug = f"teahouse-{uuid4().hex}"
    call_api("POST", "/api/v1/worlds/", {"slug": slug, "name": "Teahouse", "opening": "Rain."})
    mei = {"greeting": "Come in.", "alternate_greetings": ["You again?"], "archetype": "herbalist"}
    for persona in ({"name": "Mei", **mei}, {"name": "Bo", "archetype": "ferryman"}):
        persona["slug"] = persona["name"].lower()
        call_api("POST", f"/api/v1/worlds/{slug}/personas/", persona)
    return call_api("POST", "/api/v1/adventures/", {"world": slug})["id"]


def test_a_chat_is_continued_started_afresh_and_forked(tab, model):
    page = tab.page
    page.goto(f"/adventures/{tab.adventure_id}/chat/mei/")
    new_scene, scene_break = (
        page.get_by_role("button", name="New scene"),
        page.locator(".scene-break"),
    )
    tab.expect_story("Come in.")
    expect(new_scene).to_be_hidden()
    model.queue("Sit down.", "The tea is hot.")
    tab.take_turn("Hello")
    page.keyboard.press("Alt+c")
    first = ("Come in.", "Hello", "Sit down.", "The tea is hot.")
    tab.expect_story(*first)
    tab.expect_idle()

    new_scene.press("Enter")
    tab.expect_story(*first, "Come in.")
    page.get_by_role("button", name="Next reply").click()
    tab.expect_story(*first, "You again?")
    expect(scene_break).to_contain_text("New scene")

    tab.use_tool(tab.turns.nth(2), "Fork")
    tab.confirm("Fork")
    expect(page).to_have_url(re.compile(f"/adventures/(?!{tab.adventure_id}).+/chat/mei/"))
    tab.expect_story(*first[:3])
    expect(scene_break).to_have_count(0)


def test_on_a_phone_a_player_asks_both_mutes_one_and_calls_on_them(
    browser, owner_cookies, adventure_id, call_api, model
):
    groups = f"/api/game/v1/adventures/{adventure_id}/groups"
    group = call_api("POST", groups, {"npcs": ["mei", "bo"]})["id"]
    with browser.new_context(storage_state=owner_cookies, **PHONE) as context:
        page = context.new_page()
        play = PlayPage(page, adventure_id)
        page.goto(f"/adventures/{adventure_id}/groups/{group}/")
        play.expect_idle()
        model.queue("Stay.", "Go.", "The river is rising.")
        play.send("what do you two think?")
        expect(play.turns.locator(".speaker")).to_contain_text(["Mei", "Bo"])
        play.expect_idle()

        bo = page.get_by_label("Who is here").get_by_role("list").get_by_role("button", name="Bo")
        bo.tap()
        page.get_by_role("button", name="Mute", exact=True).press("Enter")
        expect(page.get_by_role("button", name="Unmute")).to_be_focused()
        page.get_by_role("button", name="Let them speak").tap()

        expect(play.turns.last).to_contain_text("The river is rising.")
        expect(play.turns.last).to_have_accessible_name("Bo")
        expect(bo.get_by_text("muted")).to_be_visible()
