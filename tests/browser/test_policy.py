import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PAGES = {
    "/admin/accounts/user/add/": "#user_form",
    "/api/v1/docs": ".opblock",
    "/api/game/v1/docs": ".opblock",
}


def test_the_admin_and_the_api_docs_work_offline_under_the_policy(context):
    page, failures = context.new_page(), []
    page.on("console", lambda note: note.type == "error" and failures.append(note.text))

    for path, landmark in PAGES.items():
        page.goto(path)
        expect(page.locator(landmark).first).to_be_visible()

    assert failures == []


def test_a_script_error_is_noticed_in_any_browser_that_a_test_opens(browser, problems):
    with browser.new_context() as context, context.expect_event("weberror"):
        context.new_page().set_content("<script>missing()</script>")

    assert problems.pop() == "missing is not defined"
