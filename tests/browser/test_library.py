import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_sample_world_begins_with_the_players_answers(tab):
    tab.page.goto("/")
    tab.page.get_by_role("link", name="The Late Mr. Pell", exact=True).click()
    expect(tab.page.get_by_role("textbox").first).to_have_accessible_name("What is your name?")
    tab.page.get_by_label("What is your name?").fill("Odile")
    tab.page.get_by_label("What one thing").fill("a brass telescope")
    tab.page.get_by_role("button", name="Begin").click()

    expect(tab.turns.first).to_contain_text("Dear Odile")


def test_the_narrator_answers_a_premise_at_once(tab, model):
    model.queue("The seabed steams.")
    tab.page.goto("/")
    tab.page.get_by_label("Start from one line").fill("The sea is gone.")
    tab.page.get_by_role("button", name="Begin").click()

    tab.expect_story("The sea is gone.", "The seabed steams.")


def test_the_chosen_theme_is_remembered(play):
    play.page.get_by_role("button", name="Switch between dark and light").click()
    play.page.goto("/")

    expect(play.page.locator("html")).to_have_css("color-scheme", "dark")
