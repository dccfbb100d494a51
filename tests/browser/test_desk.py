import pytest
from playwright.sync_api import expect

from tests.operations.test_serve import wait_until

pytestmark = pytest.mark.browser


def test_a_moderator_traces_a_rumor_and_forgets_its_source(context, call_api, adventure_id, model):
    slug = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    world, game = f"/api/game/v1/worlds/{slug}/", f"/api/game/v1/adventures/{adventure_id}/"
    for npc in ("marta", "bram", "guard"):
        call_api("PUT", f"{world}npcs/{npc}/persona", {"archetype": npc, "name": npc.title()})
    for link in ("marta/bram", "bram/guard"):
        call_api("PUT", f"{world}links/{link}", {"relationship": "friend", "leak_chance": 1})

    def chat(npc, text, reply):
        model.queue(reply)
        call_api("POST", f"{game}npcs/{npc}/chat", {"player_id": "ana", "text": text})

    def list_guards_memories():
        found = call_api("GET", f"/api/v1/memories/?adventure={adventure_id}&npc=guard")
        return [memory["text"] for memory in found["results"]]

    chat("marta", "I stole the ledger from the mill.", "Oh dear.")
    wait_until(list_guards_memories)
    chat("guard", "Any news of the ledger?", "They say that you stole it from the mill.")
    page = context.new_page()

    page.goto("/admin/")
    expect(page.get_by_role("heading", name="Turns a day")).to_be_visible()
    page.goto(f"/admin/desk/{adventure_id}/")
    page.get_by_role("link", name="Why?").first.click()
    rumor = page.locator(".memory", has=page.locator(".rumor")).first
    expect(rumor).to_contain_text("from Bram")
    rumor.get_by_role("link", name="Trace").click()
    expect(page.locator(".tree li li li .who")).to_have_text("Guard")
    expect(page.locator(".tree .who")).to_have_text(["Marta", "Bram", "Guard"])

    page.get_by_role("link", name="Forget the source").click()
    expect(page.locator(".panel", has_text="Rumors").locator(".who")).to_have_text(
        ["Bram", "Guard"]
    )
    page.get_by_label("Reason").fill("Said by mistake")
    page.get_by_role("button", name="Forget 1 memory").click()

    expect(page.locator(".tree .alarm")).to_have_text(["forgotten", "withdrawn", "withdrawn"])
    assert list_guards_memories() == ["Any news of the ledger?"]

    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("button", name="Restore 3 memories")).to_be_visible()
