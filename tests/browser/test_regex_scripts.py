import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

pytestmark = pytest.mark.browser

STATUS = '<table onclick="alert(1)"><tr><th>Mood</th><td>$1</td></tr></table><img src="/no.png">'


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()


def say(page, text):
    page.locator("#action").fill(text)
    page.get_by_role("button", name="Send", exact=True).click()


def test_a_creator_writes_a_display_script_and_switches_it_off(
    context, call_api, adventure_id, model
):
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    slow = {"id": "a1", "scriptName": "Slow", "findRegex": "/(a|aa)+$/", "placement": [1, 6]}
    mei = {"slug": "mei", "name": "Mei", "archetype": "cook", "regex_scripts": [slow]}
    mei = call_api("POST", f"/api/v1/worlds/{world}/personas/", mei)
    studio = context.new_page()
    studio.goto(f"/admin/personas/persona/{mei['id']}/change/")
    studio.get_by_text("Find and replace", exact=True).click()
    row = studio.locator(".studio-scripts details").nth(1)
    row.get_by_text("Add a script").press("Enter")
    row.get_by_label("Script name").fill("Status")
    row.get_by_label("Find").fill(r"/Mood is (\w+)\./")
    row.get_by_label("Replace with").fill(f"\n```html\n{STATUS}\n```")
    row.get_by_label("Change only what is shown").check()
    row.get_by_label("Greatest depth").fill("1")
    save(studio)
    assert call_api("GET", f"/api/v1/worlds/{world}/personas/mei/")["regex_scripts"][0] == slow

    play = PlayPage(context.new_page(), adventure_id)
    play.page.goto(f"/adventures/{adventure_id}/chat/mei/")
    play.expect_idle()
    model.queue("*Stirs.* Mood is calm.")
    say(play.page, "a" * 60 + "!")
    first = play.turns.nth(1).locator(".prose")
    expect(first.get_by_role("cell", name="calm")).to_be_visible()
    expect(first.locator("img, [onclick]")).to_have_count(0)
    expect(play.page.get_by_text("The regex script “Slow” is too slow")).to_be_visible()

    model.queue("Mood is warm.")
    say(play.page, "Smells good.")
    expect(play.turns.last.get_by_role("cell", name="warm")).to_be_visible()
    expect(first).to_have_text("Stirs. Mood is calm.")

    studio.get_by_text("Find and replace", exact=True).click()
    row.get_by_text("Status", exact=True).click()
    row.get_by_label("Switched off").check()
    save(studio)
    play.page.reload()
    expect(play.turns.last.locator(".prose")).to_have_text("Mood is warm.")
