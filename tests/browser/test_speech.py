import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def adventure_id(call_api, adventure_id):
    path = f"/api/v1/adventures/{adventure_id}/"
    call_api("PATCH", path, {"initiative": "off"})
    for name in ("Marta", "Bram"):
        call_api("POST", f"{path}characters/", {"name": name, "description": "A regular."})
    return adventure_id


def test_speech_reads_as_typed_and_reaches_whom_it_is_meant_for(play):
    play.page.get_by_role("radio", name="Say").check()
    play.page.get_by_role("combobox", name="To", exact=True).select_option(label="Bram")

    play.take_turn('*narrows eyes* "where did you get that"')
    expect(play.turns.nth(1).locator(".prose")).to_have_text(
        'narrows eyes "where did you get that"'
    )
    expect(play.turns.nth(1)).to_contain_text("to Bram")
    play.take_turn("Marta, who has the key?")
    expect(play.turns.last).to_have_accessible_name("Marta")

    play.page.get_by_role("radio", name="Whisper").check()
    play.page.reload()
    expect(play.page.get_by_role("radio", name="Whisper")).to_be_checked()


def test_two_who_are_spoken_to_both_answer_and_are_undone_together(play, model):
    play.page.get_by_role("radio", name="Say").check()
    model.queue("I say we sail.", "I say we stay.")

    play.send("Marta, Bram, what do you both think?")

    expect(play.turns.last).to_contain_text("I say we stay.")
    play.expect_idle()
    expect(play.turns.nth(1)).to_contain_text("to Marta, Bram")
    expect(play.turns.nth(2)).to_have_accessible_name("Marta")
    expect(play.turns.nth(3)).to_have_accessible_name("Bram")
    play.press("Undo")
    expect(play.turns).to_have_count(1)
