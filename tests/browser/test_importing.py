import json

import pytest
from playwright.sync_api import expect

from tests.exchange.files import make_character, make_chunk, make_png

pytestmark = pytest.mark.browser


def choose(page, name, content):
    page.get_by_label("Drop files here").set_input_files(
        {"name": name, "mimeType": "image/png", "buffer": content}
    )


def test_a_card_is_previewed_imported_and_played(context, model):
    card = make_png(make_chunk(make_character(name="<b>Odile</b>", extensions={"mood": "wry"})))
    page = context.new_page()
    page.goto("/")

    choose(page, "plain.png", make_png())
    choose(page, "odile.png", card)
    expect(page.get_by_role("alert")).to_contain_text("holds no character card")
    expect(page.get_by_text("Holds <b>Odile</b>.")).to_be_visible()
    expect(page.get_by_text("Kept, but not acted on: mood")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported <b>Odile</b>.")).to_be_visible()

    page.goto("/admin/adventures/batch/")
    choose(page, "odile.png", card)
    expect(page.get_by_label("Update what is there")).to_be_checked()
    page.get_by_role("button", name="Import").click()
    page.locator("#importer").get_by_role("link", name="Play").click()
    page.get_by_label("What is your name?").fill("Ana")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Fare, Ana?").first).to_be_visible()


def test_a_chat_that_was_imported_before_offers_no_update(context):
    chat = json.dumps({"name": "Bram", "mes": "The bread is warm."}).encode()
    page = context.new_page()
    page.goto("/")
    choose(page, "bram.jsonl", chat)
    page.get_by_role("button", name="Import").click()

    choose(page, "bram.jsonl", chat)

    expect(page.get_by_text("can't be updated")).to_be_visible()
    expect(page.get_by_label("Update what is there").last).to_be_hidden()


def test_the_progress_bar_of_an_import_follows_the_upkeep(play):
    page, upkeep = play.page, {"pending": 1, "failed": 0, "import_percent": 98}
    page.route("**/upkeep", lambda route: route.fulfill(json=upkeep))
    # A real import may be done before its page opens, and then has no bar.
    bar = '<label id="import-progress"><progress max="100"></progress></label>'
    page.locator("main").evaluate("(main, bar) => main.insertAdjacentHTML('afterbegin', bar)", bar)

    page.add_script_tag(url="/static/js/play/import-progress.js", type="module")

    expect(page.locator("#import-progress progress")).to_have_js_property("value", 98)
