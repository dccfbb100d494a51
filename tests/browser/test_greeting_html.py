import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

GREETING = """<!-- Never

show this. -->
<style>body { display: none }</style>
<center><h2>The Weir</h2></center>
<img src="/missing.png" onerror="document.title = 'ran'">
<div style="color: red">
    *Odile looks up.* "Fare, <b>please</b>."
</div>

The rope creaks.
It is nearly dark.

<details><summary>Fares</summary>
<table><tr><th>Who</th><th>Price</th></tr>
<tr><td>A goat</td><td>Two pence</td></tr></table></details>"""


def test_a_greeting_is_formatted_and_a_reply_stays_text(context, call_api, adventure_id, model):
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    persona = {"archetype": "ferrywoman", "greeting": GREETING}
    call_api("PUT", f"/api/game/v1/worlds/{world}/npcs/odile/persona", persona)
    adventure = call_api("POST", "/api/v1/adventures/", {"world": world})["id"]
    game = f"/api/game/v1/adventures/{adventure}/npcs/odile/"
    call_api("POST", f"{game}greet", {})
    model.queue("Two <b>pence</b>.")
    call_api("POST", f"{game}chat", {"text": "How <i>much</i>?", "player_id": None})
    page = context.new_page()

    page.goto(f"/adventures/{adventure}/chat/odile/")

    greeting, question, answer = (page.locator(".turn .prose").nth(n) for n in range(3))
    expect(greeting.locator("b")).to_have_text("please")
    expect(greeting.locator("em")).to_have_text("Odile looks up.")
    expect(greeting).not_to_contain_text("show this")
    expect(greeting.locator("img, style, [style]")).to_have_count(0)
    expect(question).to_contain_text("How <i>much</i>?")
    expect(answer).to_have_text("Two <b>pence</b>.")
    greeting.get_by_text("Fares").press("Enter")
    expect(greeting.get_by_text("A goat")).to_be_visible()
