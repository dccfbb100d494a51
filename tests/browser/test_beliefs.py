import pytest
from playwright.sync_api import expect

from tests.browser.test_cast import address, open_character
from tests.operations.test_serve import wait_until

pytestmark = pytest.mark.browser


def test_a_deed_shows_on_the_characters_page_and_a_denial_at_the_desk(tab, call_api, adventure_id):
    slug = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    world = f"/api/game/v1/worlds/{slug}/"
    for npc, place in {"marta": "", "bram": "the bakery"}.items():
        persona = {"archetype": npc, "name": npc.title(), "place": place}
        call_api("PUT", f"{world}npcs/{npc}/persona", persona)
    call_api("PUT", f"{world}links/marta/bram", {"relationship": "aunt", "leak_chance": 1})
    play = tab.open()
    page, beliefs = play.page, f"/api/v1/beliefs/?adventure={adventure_id}&npc=bram"

    address(play, "Say", "Marta", "The miller stole the chalice from the chapel.")
    address(play, "Say", "Marta", "The miller never stole the chalice.")
    address(play, "Say", "Marta", "*I stab you and burn your house down*")
    wait_until(lambda: len(call_api("GET", beliefs)["results"]) == 3)

    open_character(play, "Marta")
    expect(play.panel.locator(".reasons")).to_contain_text("Thinks worse of you for this")
    page.goto(f"/admin/desk/{adventure_id}/")
    page.get_by_role("navigation", name="Minds").get_by_role("link", name="Bram").click()
    page.get_by_role("link", name="Beliefs").click()
    lie = page.locator(".row", has_text="from the chapel")
    expect(lie).to_contain_text("disbelieved")
    expect(lie).to_contain_text("→ Marta")
