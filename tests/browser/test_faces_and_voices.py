"""Sprites, backdrops, reading aloud and the way in from a phone's home screen."""

from base64 import b64encode
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage
from tests.exchange.files import make_picture

pytestmark = pytest.mark.browser

IMAGE = b64encode(make_picture("PNG")).decode()
# A headless browser has no voices. These never finish a sentence, and note what they are given.
VOICES = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => [["Ash", "en-GB"], ["Cloud", "en-US"], ["Mei", "zh-CN"]].map(
  ([name, lang]) => ({ name, lang, voiceURI: name, localService: name !== "Cloud" }));
speechSynthesis.speak = ({ text, voice }) => spoken.push(`${voice.name}: ${text}`);
speechSynthesis.cancel = () => (spoken = []);
"""


@pytest.fixture
def companion(call_api):
    """A character who is first in the library, and the paths of her pictures."""
    slug = f"ferry-{uuid4().hex}"
    world, name = f"/api/v1/worlds/{slug}/", f"Aa {slug[-4:]}"
    call_api("POST", "/api/v1/worlds/", {"slug": slug, "name": "The Ferry"})
    persona = {"slug": "aa", "name": name, "archetype": "pilot", "greeting": "Who is there?"}
    call_api("POST", f"{world}personas/", persona)
    for emote in ("neutral", "joy", "anger"):
        sprites = call_api("PUT", f"{world}personas/aa/sprites/", {"emote": emote, "image": IMAGE})
    yield name, sprites["paths"] | call_api("PUT", f"{world}backdrops/", {"image": IMAGE})["paths"]
    call_api("DELETE", world)


def read_spoken(page):
    return page.evaluate("spoken")


def test_the_picture_follows_the_emote_by_mouse_and_keyboard(context, companion, model):
    (name, paths), page = companion, context.new_page()
    play = PlayPage(page, None)

    def expect_face(emote):
        for face in (".figure img", ".scene-bar img", ".turn:last-child .byline img"):
            expect(page.locator(face)).to_have_attribute("src", paths[emote])

    page.goto("/")
    page.get_by_role("button", name=name).press("Enter")
    expect_face("neutral")
    expect(page.locator(".backdrop img")).to_have_attribute("src", paths[""])
    expect(page.locator(".figure img")).to_be_visible()

    model.queue("Come aboard! [emote: delighted]", "Go away. [emote: furious]")
    play.send("A friend.")
    expect_face("joy")
    play.press("Retry")
    expect_face("anger")
    page.reload()
    expect_face("anger")
    page.keyboard.press("Alt+z")
    expect_face("neutral")


def test_a_phone_installs_the_site_and_reads_a_chat_aloud(browser, owner_cookies, companion, model):
    name, _ = companion
    phone = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
    with browser.new_context(storage_state=owner_cookies, **phone) as context:
        context.add_init_script(VOICES)
        page = context.new_page()
        play, hush = PlayPage(page, None), page.get_by_role("button", name="Stop reading aloud")
        page.goto("/")
        manifest = context.new_cdp_session(page).send("Page.getAppManifest")
        assert (manifest["errors"], manifest["manifest"]["display"]) == ([], "kStandalone")
        assert all(context.request.get(icon["url"]).ok for icon in manifest["manifest"]["icons"])

        page.get_by_role("button", name=name).tap()
        play.expect_story("Who is there?")
        expect(page.get_by_role("button", name="Listen")).to_have_count(0)
        play.open_tab("Voices")
        page.get_by_label("Read replies aloud").tap()
        page.keyboard.press("Escape")
        model.queue("*waves* Come in. Mind the rope.")
        play.send("A friend.")
        expect(hush).to_be_visible()
        assert read_spoken(page) == ["Ash: waves Come in.", "Ash: Mind the rope."]
        hush.tap()
        assert read_spoken(page) == []

        play.open_tab("Voices")
        page.get_by_role("combobox", name=name).select_option("Cloud")
        page.goto("/")
        page.get_by_role("link", name=name).tap()
        play.turns.last.tap()
        assert read_spoken(page) == []
        play.turns.last.get_by_role("button", name="Listen").press("Enter")
        assert read_spoken(page)[0] == "Cloud: waves Come in."
        page.keyboard.press("Alt+z")
        expect(hush).to_be_hidden()
