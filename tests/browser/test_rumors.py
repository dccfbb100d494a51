import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def adventure_id(call_api, adventure_id):
    """Marta tells Bram, who tells Ilse. Nobody tells Ode."""
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    base = f"/api/game/v1/worlds/{world}"
    for npc in ("marta", "bram", "ilse", "ode"):
        call_api("PUT", f"{base}/npcs/{npc}/persona", {"archetype": npc, "name": npc.title()})
    for pair in ("marta/bram", "bram/ilse"):
        call_api("PUT", f"{base}/links/{pair}", {"relationship": "friend", "leak_chance": 1})
    return call_api("POST", "/api/v1/adventures/", {"world": world})["id"]


def whisper(play, name, text):
    play.page.get_by_role("radio", name="Whisper").check()
    play.page.get_by_role("combobox", name="To", exact=True).select_option(label=name)
    play.take_turn(text)


def test_a_player_follows_a_whisper_on_the_map_back_through_the_turns_and_undoes_it(play):
    play.open_tab("Rumors")
    headline = play.panel.get_by_role("status")
    hearers = play.panel.get_by_role("list", name="Who has heard").get_by_role("listitem")
    believers = play.panel.locator(".map-person[data-stance=believed]")
    slider = play.panel.get_by_role("slider", name="Turn")
    expect(headline).to_contain_text("Nobody has heard")

    whisper(play, "Marta", "I stole the silver chalice from the chapel.")
    told = ("Marta.*from you on turn 1.*Believes", "Bram.*from Marta", "Ilse.*from Bram")
    expect(hearers).to_have_text([re.compile(each, re.S) for each in told])
    expect(believers).to_have_count(3)
    expect(play.panel.locator("[data-part=tellings] > g")).to_have_count(3)

    whisper(play, "Ode", "I burned down the mill last night.")
    expect(headline).to_contain_text("mill")
    expect(believers).to_have_count(1)
    slider.press("ArrowLeft")
    expect(slider).to_have_attribute("aria-valuetext", re.compile("Turn 1 of 2: I stole"))
    expect(headline).to_contain_text("chalice")
    slider.press("End")
    expect(headline).to_contain_text("mill")
    play.panel.get_by_role("button", name="Older rumor").press("Enter")
    expect(headline).to_contain_text("chalice")
    play.panel.get_by_title("Ode").click()
    expect(play.panel.get_by_role("combobox", name="Heard by")).to_have_value("ode")
    expect(headline).to_contain_text("mill")

    play.press("Undo")
    expect(headline).to_contain_text("Ode has heard nothing about you.")
    play.page.set_viewport_size({"width": 360, "height": 640})
    for face in play.panel.locator(".map-person").all():
        expect(face).to_be_in_viewport(ratio=1)
