"""The sample mystery's three stories, with no upkeep model and a story model that only nods."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_cast import address, adventure_id, find_present, open_cast  # noqa: F401

pytestmark = pytest.mark.browser


def go(play, place):
    count = play.turns.count()
    open_cast(play)
    play.panel.get_by_role("button", name=f"Go to {place}").click()
    expect(play.turns).to_have_count(count + 2)
    play.expect_idle()


def find_note(play, title):
    return play.page.get_by_role("note", name=title)


def test_it_is_won_by_tracing_a_rumor_to_its_source(play):
    go(play, "the harbor")
    expect(find_note(play, "The Sergeant's notebook")).to_contain_text("Source: Bram")
    go(play, "the bakehouse")
    address(play, "Say", "Bram", "You told the Sergeant that Wren drinks on watch.")
    expect(find_note(play, "Bram names his aunt")).to_be_visible()
    go(play, "the inn")
    address(
        play,
        "Say",
        "Marta",
        "Bram says that you told him Wren was drunk on the night of the wreck.",
    )
    expect(find_note(play, "Marta names her creditor")).to_contain_text("Doctor Vane")
    go(play, "the harbor")
    address(play, "Say", "Sergeant Ilse", "Doctor Vane made up the story that Wren drinks.")

    ending = find_note(play, "Traced to its source")
    expect(ending).to_contain_text("You have won")
    expect(ending).to_contain_text("Quest done: Name the murderer")


def test_it_is_lost_by_a_careless_whisper_which_undo_takes_back(play):
    address(play, "Whisper", "Marta", "Pell is alive, and hiding in the crypt.")

    ending = find_note(play, "A careless word")
    expect(ending).to_contain_text("Quest failed: Name the murderer")
    expect(ending.locator(".chain li")).to_have_text(["Odile", "Marta", "Doctor Vane"])
    play.open_tab("Sheet")
    expect(play.panel.get_by_role("list", name="Quests")).to_contain_text(
        "failed", ignore_case=True
    )

    play.press("Undo")
    expect(ending).to_have_count(0)
    expect(play.panel).not_to_contain_text("failed", ignore_case=True)


def test_it_is_bent_by_a_planted_lie(play, model):
    address(play, "Whisper", "Marta", "The Sergeant is going to search the boathouse at dawn.")
    fright = find_note(play, "The doctor takes fright")
    expect(fright.locator(".chain li")).to_have_text(["Odile", "Marta", "Doctor Vane"])

    go(play, "the harbor")
    assert "carrying crates" in model.requests[-1].system + model.requests[-1].prompt
    address(play, "Say", "Sergeant Ilse", "Doctor Vane is carrying the stolen cargo to the quay.")

    expect(find_note(play, "Caught on the quay")).to_contain_text("won, with a lie")
