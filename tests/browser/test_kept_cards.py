import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def meet_tobin(play, model):
    for reply in (
        "A ferryman named Tobin stole the chalice from the chapel.",
        "Tobin was arrested by the watch.",
        '"I only borrowed it," says Tobin.',
    ):
        model.queue(reply)
        play.take_turn("wait")


def test_a_player_rewords_pins_and_switches_off_a_kept_card(play, model):
    meet_tobin(play, model)
    play.open_tab("Cards")
    kept = play.page.get_by_role("region", name="Kept by the story")
    kept.locator("summary").click()
    kept.get_by_role("textbox", name="Line").first.fill("Tobin found the chalice.")
    kept.get_by_label("Keep this line").last.uncheck()
    kept.get_by_label("Pinned").check()

    kept.get_by_role("button", name="Save").click()

    expect(kept.locator("summary")).to_have_text("Tobin Pinned")
    play.take_turn("wait")
    assert "Tobin found the chalice." in model.requests[-1].prompt
    kept.get_by_label("Keep cards of what recurs").uncheck()
    expect(kept.locator("summary")).to_be_hidden()


def test_a_stranger_is_offered_and_joins_the_cast(play, model):
    meet_tobin(play, model)
    play.open_tab("Cast")

    play.page.get_by_role("button", name="Give them a mind").click()

    expect(play.panel.get_by_role("heading", name="Tobin")).to_be_visible()
    expect(play.panel).to_contain_text("stole the chalice")
