import pytest
from playwright.sync_api import sync_playwright

from tests.chromium import find_chromium
from tests.live_server import LiveServer

PAGES = {
    "/admin/accounts/user/add/": "#user_form",
    "/api/v1/docs": ".opblock",
    "/api/game/v1/docs": ".opblock",
}


@pytest.mark.browser
def test_the_admin_and_the_api_docs_work_offline_under_the_policy(tmp_path):
    complaints, addresses = [], []
    with LiveServer(tmp_path) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.on("console", lambda note: note.type == "error" and complaints.append(note.text))
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(server.owner_link)
        page.fill("[name=username]", "ada")
        page.fill("[name=password1]", "a lantern in the fog")
        page.fill("[name=password2]", "a lantern in the fog")
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url(f"{server.url}/")

        for path, landmark in PAGES.items():
            page.goto(server.url + path)
            page.wait_for_selector(landmark)

    assert complaints == []
    assert [address for address in addresses if not address.startswith(server.url)] == []
