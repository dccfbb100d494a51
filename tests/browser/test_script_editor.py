from uuid import uuid4

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

LIBRARY = "const shout = (words) => words.toUpperCase();\n" + f"// {'padding ' * 12}\n" * 10_000
INPUT = "state.shouts = 1;\nlog('heard');\n({ text: shout(text) })"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_creator_imports_a_script_then_tests_edits_and_restores_it(context, call_api):
    slug = f"keep-{uuid4().hex}"
    call_api("POST", "/api/v1/worlds/", {"slug": slug, "name": slug})
    path = f"/api/v1/worlds/{slug}/scripts/"
    page = context.new_page()
    page.goto(f"/admin/adventures/batch/?world={slug}")
    page.locator("[type=file]").set_input_files(
        [
            {"name": name, "mimeType": "text/javascript", "buffer": text.encode()}
            for name, text in {"Library.js": LIBRARY, "Input.js": INPUT}.items()
        ]
    )
    expect(page.get_by_text("Holds a script (library, input).")).to_be_visible()
    press(page, "Import")
    press(page, "Turn the script on")
    expect(page.get_by_text("The script is on")).to_be_visible()

    page.goto(f"/admin/adventures/world/?q={slug}")
    page.get_by_role("link", name=slug).click()
    page.get_by_role("link", name="Script", exact=True).click()
    expect(page.locator(".ace_storage").first).to_have_text("const")
    expect(page.get_by_label("Run this script")).to_be_checked()
    press(page, "Run")
    expect(page.get_by_text("> YOU OPEN THE DOOR.")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="state.shouts")).to_be_visible()

    page.get_by_role("radio", name="Library").press("ArrowRight")
    for key in ("Tab", "Tab", "Enter", "Control+End", "Enter"):
        page.keyboard.press(key)
    page.keyboard.insert_text("oops")
    press(page, "Run")
    expect(page.get_by_role("heading", name="Error in Input, line 4")).to_be_visible()
    press(page, "Go to the line")
    page.keyboard.press("Control+f")
    expect(page.get_by_placeholder("Search for")).to_be_focused()

    call_api("PATCH", path, {"input": "// Theirs", "output": "// Also theirs"})
    page.keyboard.press("Control+s")
    expect(page.get_by_label("Their input text")).to_have_value("// Theirs")
    press(page, "Save")
    expect(page.get_by_role("status").filter(has_text="Saved.")).to_be_visible()
    saved = call_api("GET", path)
    assert (saved["input"], saved["output"]) == (f"{INPUT}\noops", "// Also theirs")

    page.get_by_role("link", name="History", exact=True).click()
    expect(page.locator("ins").filter(has_text="oops")).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Go back to this").last.click()
    assert call_api("GET", path)["input"] == INPUT
