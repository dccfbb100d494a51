import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_reported_turn_is_held_until_a_moderator_approves_it(play, model):
    play.take_turn("lift the lantern")

    play.use_tool(play.turns.nth(1), "Report")
    play.page.get_by_label("What is wrong with it?").fill("Too bright")
    play.confirm("Report")
    expect(play.turns.nth(1)).to_contain_text("Held")

    desk = play.page.context.new_page()
    desk.goto("/admin/adventures/report/?q=bright")
    desk.get_by_role("link", name="lift the lantern").click()
    desk.get_by_label("Approve").check()
    desk.get_by_role("button", name="Save", exact=True).click()

    expect(play.turns.nth(1)).not_to_contain_text("Held")
