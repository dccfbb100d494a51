import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    with page.expect_navigation():
        press(page, "Save")


def open_tab(page, name):
    page.get_by_role("navigation", name="This world").get_by_role("link", name=name).click()


def write_world(page):
    page.goto("/admin/adventures/world/")
    page.get_by_role("link", name="Write a new world").click()
    page.locator("#id_name").fill("Gull Rock")
    page.get_by_label("Opening").fill("The lamp is out.")
    page.get_by_label("Plot essentials").fill("A storm is coming.")
    expect(page.get_by_text(re.compile(r"^[1-9]\d* of 4,000 tokens"))).to_be_visible()
    press(page, "Add item")
    page.get_by_label("Name of item").fill("tinderbox")
    save(page)


def add_persona(page, name):
    open_tab(page, "World")
    page.get_by_role("link", name="Add a persona").click()
    page.locator("#id_name").fill(name)
    page.get_by_label("Archetype").fill("lighthouse keeper")
    save(page)


def test_a_creator_builds_a_world_from_nothing_locks_a_persona_and_plays(context, model):
    page = context.new_page()
    write_world(page)

    open_tab(page, "Draft for me")
    model.queue(json.dumps({"title": "Oil", "keys": ["oil"], "text": "The oil is blue."}))
    page.get_by_label("Premise").fill("The lamp's oil.")
    press(page, "Draft it")
    page.locator("textarea[name=text]").fill("The oil is green.")
    with page.expect_navigation():
        press(page, "Accept what is ticked")
    page.get_by_role("link", name="Oil", exact=True).click()
    expect(page.get_by_text(re.compile(r"^\d+ tokens$"))).to_be_visible()
    open_tab(page, "Card tester")
    page.get_by_label("Text to try").fill("I smell oil.")
    press(page, "Test")
    expect(page.get_by_text('key "oil"')).to_be_visible()

    add_persona(page, "Ned")
    add_persona(page, "Ada")
    page.get_by_label("Tone").fill("Clipped and salty.")
    model.queue("Mind the stairs.")
    page.get_by_label("Test chat").fill("Hello?")
    press(page, "Send")
    expect(page.get_by_text("Mind the stairs.")).to_be_visible()
    page.get_by_label("Locked").check()
    save(page)
    expect(page.get_by_text("by owner on")).to_be_visible()
    expect(page.locator("#id_tone")).to_have_count(0)

    open_tab(page, "Gossip")
    for name in ("Ned", "Ada"):
        press(page, name)
    page.get_by_label("Chance of telling").fill("100")
    press(page, "Save link")
    expect(page.get_by_role("button", name="Ned tells Ada: 100%")).to_be_visible()
    press(page, "Show who hears")
    expect(page.get_by_text("100% Ada", exact=True)).to_be_visible()

    with page.expect_navigation():
        press(page, "Save and playtest")
    play = PlayPage(page, page.url.split("/")[-2]).open()
    model.queue("The wick catches.")
    play.send("pour the oil")
    expect(page.get_by_text("The wick catches.").first).to_be_visible()
    assert all(words in model.requests[-1].prompt for words in ("oil is green", "tinderbox", "Ada"))


def test_a_phone_shows_the_name_of_the_page_whole(context):
    page = context.new_page()
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("/admin/adventures/world/")
    page.get_by_role("link", name="The Late Mr. Pell").first.click()

    crumb = page.locator("#header-inner h1 > :visible")
    expect(crumb).to_have_text(["The Late Mr. Pell"])
    assert crumb.evaluate("crumb => crumb.scrollWidth <= crumb.clientWidth")


def test_a_renamed_persona_keeps_its_links_and_save_loses_nothing_typed(context, model, call_api):
    people = [{"name": name, "archetype": "keeper"} for name in ("Ada", "Bo")]
    link = {"teller": "Ada", "hearer": "Bo", "leak_chance": 0.5}
    drafted = {"world": {"name": "Salt Pans", "opening": "Fog."}, "personas": people}
    model.queue(json.dumps(drafted | {"cards": [], "links": [link]}))
    page = context.new_page()
    page.goto("/admin/adventures/world/draft/")
    page.get_by_label("Premise").fill("A salt mine.")
    press(page, "Draft it")
    page.locator("input[name=name]").nth(1).fill("Ida")
    press(page, "Accept what is ticked")
    expect(page.get_by_role("button", name="Ida tells Bo: 50%")).to_be_visible()

    for count in "34":
        press(page, "Add item")
        page.get_by_label("Name of item").last.fill("Coin")
        page.get_by_label("How many").last.fill(count)
    press(page, "Save")
    expect(page.get_by_label("Name of item").last).to_be_focused()
    page.get_by_label("Name of item").last.fill("Gem")
    page.get_by_label("Relationship").fill("old rivals")
    page.get_by_label("Teller").select_option("Bo")
    page.get_by_label("Hearer").select_option("Ida")
    page.get_by_role("button", name="Save", exact=True).dblclick()

    expect(page.get_by_text("Saved “Salt Pans”.")).to_be_visible()
    world = "/api/v1/worlds/salt-pans/"
    assert call_api("GET", world)["state"]["inventory"] == {"Coin": 3, "Gem": 4}
    assert call_api("GET", f"{world}links/")["results"][-1]["relationship"] == "old rivals"
