import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.play_page import PlayPage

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


def test_the_page_tells_its_time_zone_and_whether_anyone_is_in_front_of_it(
    browser, owner_cookies, model, call_api, adventure_id
):
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    call_api("PATCH", f"/api/v1/worlds/{world}/", {"clock": "real"})
    call_api("PUT", f"/api/game/v1/worlds/{world}/npcs/marta/persona", {"archetype": "innkeeper"})
    with browser.new_context(storage_state=owner_cookies, timezone_id="Asia/Kolkata") as context:
        page, frames = context.new_page(), []
        page.on("websocket", lambda socket: socket.on("framesent", lambda f: frames.append(f)))
        page.clock.install()
        play = PlayPage(page, adventure_id).open()
        page.get_by_role("radio", name="Say").check(force=True)
        play.take_turn("Marta, what time is it?")

        told = re.search(r"it is now \w+ (.*?)\.", model.requests[-1].prompt)[1]
        local = datetime.strptime(f"{told} +0530", "%Y-%m-%d, %H:%M %z")
        assert abs(datetime.now(UTC) - local) < timedelta(minutes=5)

        page.clock.fast_forward("07:00")
        page.wait_for_timeout(200)
        assert '{"type":"away"}' in frames
        frames.clear()
        page.mouse.move(5, 5)
        page.wait_for_timeout(200)
        assert any('"here"' in frame for frame in frames)
