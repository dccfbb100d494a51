import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_silent_player_is_asked_about_something_said_earlier(tab, model, call_api, adventure_id):
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    call_api("PUT", f"/api/game/v1/worlds/{world}/npcs/marta/persona", {"archetype": "innkeeper"})
    play = tab.open()
    play.page.get_by_role("radio", name="Say").check(force=True)
    model.queue(
        "Is it, now?", lambda call: "About that audition…" if "mind is" in call.prompt else ""
    )
    play.take_turn("Marta, my audition is tomorrow.")

    # A minute passes for her. Nobody is named as at hand, so only the open page can make her speak.
    call_api(
        "POST", f"/api/game/v1/adventures/{adventure_id}/npcs/marta/tick", {"elapsed_seconds": 60}
    )

    expect(play.turns.last).to_contain_text("About that audition…", timeout=60_000)
    assert "my audition is tomorrow.]" in model.requests[-1].prompt
    assert len(model.requests) == 2
