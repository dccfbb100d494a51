import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_reload_makes_no_second_token_and_revoking_asks_first(context):
    page = context.new_page()
    secret = page.locator(".new-token")
    revoke = page.get_by_role("button", name="Revoke Harbor bot")
    page.goto("/tokens/")
    page.get_by_label("Name").fill("Harbor bot")
    with page.expect_navigation():
        page.get_by_role("button", name="Make token").click()
    expect(secret).to_contain_text("hs_")
    page.wait_for_load_state()

    page.reload()
    expect(secret).to_have_count(0)
    expect(revoke).to_have_count(1)

    revoke.click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_have_text("Revoked “Harbor bot”.")
    expect(revoke).to_have_count(0)
