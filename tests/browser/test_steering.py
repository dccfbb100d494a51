import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
IDEAS = "1. I knock.\n2. I wait for the rain to stop.\n3. I walk around the house."


def find(play, name):
    return play.page.get_by_role("button", name=name, exact=True)


def test_a_player_steers_by_mouse_and_keyboard(play, model):
    page, keys = play.page, play.page.keyboard
    model.queue("The door opens.", "Something breathes.", "It is an inn.", IDEAS, "Nobody comes.")
    play.take_turn("open the door")
    expect(find(play, "Write it for me")).to_be_hidden()

    keys.press("Alt+g")
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    keys.type("darker")
    keys.press("Enter")
    play.expect_story("Rain falls.", "You open the door.", "Something breathes.")
    assert "darker" in model.requests[-1].prompt
    expect(find(play, "Ideas and steering")).to_be_focused()

    play.press("Ideas and steering")
    find(play, "Direct the next turns").click()
    page.get_by_label("Where should things go?").fill("Let the storm build.")
    find(play, "Give direction").click()
    expect(page.locator(".direction")).to_contain_text("turns left: 3 Let the storm build.")

    play.press("Ideas and steering")
    find(play, "Ask out of character").click()
    play.take_turn("Where am I?")
    answer = page.get_by_role("article", name="Narrator, out of character")
    expect(answer).to_contain_text("It is an inn.")

    keys.press("Alt+g")
    keys.press("Enter")
    expect(find(play, "I knock.")).to_be_focused()
    keys.press("Enter")
    expect(play.box).to_have_value("I knock.")
    keys.press("Enter")
    expect(play.turns.last).to_contain_text("Nobody comes.")
    assert "storm" in model.requests[-1].prompt
    expect(find(play, "I knock.")).to_be_hidden()
    expect(page.locator(".direction")).to_contain_text("turns left: 2")
    find(play, "Clear the direction").click()
    expect(page.locator(".direction")).to_be_hidden()


def test_a_chat_is_helped_and_steered_by_touch(
    browser, owner_cookies, call_api, adventure_id, model
):
    newcomer = {"name": "Ode", "archetype": "ferryman"}
    call_api("POST", f"/api/v1/adventures/{adventure_id}/characters/", newcomer)
    model.queue("Might I trouble you for a crossing?", "Climb in.", "Not tonight.", IDEAS)
    with browser.new_context(storage_state=owner_cookies, **PHONE) as context:
        play = PlayPage(context.new_page(), adventure_id)
        play.page.goto(f"/adventures/{adventure_id}/chat/ode/")

        def choose(name):
            find(play, "Ideas and steering").tap()
            find(play, name).tap()

        play.box.fill("ask for a ride")
        choose("Write it for me")
        expect(play.box).to_have_value("Might I trouble you for a crossing?")
        find(play, "Put back my words").tap()
        expect(play.box).to_have_value("ask for a ride")
        find(play, "Send").tap()
        expect(play.turns.last).to_contain_text("Climb in.")

        choose("Retry with an instruction")
        play.page.get_by_label("What should the new reply be like?").fill("He refuses.")
        play.page.get_by_role("dialog").get_by_role("button", name="Retry").tap()
        expect(play.turns.last).to_contain_text("Not tonight.")

        choose("Suggest what to do")
        find(play, "I knock.").tap()
        expect(play.box).to_have_value("I knock.")
        play.open()
        choose("Ask out of character")
        find(play, "Ideas and steering").tap()
