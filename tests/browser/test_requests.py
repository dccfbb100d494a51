import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_turn_is_remembered_and_forgotten_by_its_buttons_and_that_is_taken_back(play):
    play.take_turn("hide the ledger")
    told = play.turns.nth(1)
    expect(play.turns.nth(2).get_by_role("button", name="Forget")).to_have_count(0)

    play.use_tool(told, "Remember")
    expect(told).to_contain_text("will remember: “hide the ledger”")
    told.get_by_role("button", name="Take back").click()
    expect(told).not_to_contain_text("will remember")

    play.use_tool(told, "Forget")
    expect(told).to_contain_text("forgot what this told")
    told.get_by_role("button", name="Take back").click()
    expect(told).not_to_contain_text("forgot")


def test_what_a_request_took_shows_under_its_turn(play):
    play.take_turn("hide the ledger")
    play.take_turn("/forget the ledger")

    request = play.turns.nth(3)
    expect(request).to_contain_text("forgot: “hide the ledger”")
    request.get_by_role("button", name="Take back").click()
    expect(request).not_to_contain_text("forgot:")
