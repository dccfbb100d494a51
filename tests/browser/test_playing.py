from threading import Event

import pytest
from playwright.sync_api import expect

from tests.model_server import Reply

pytestmark = pytest.mark.browser


def test_a_player_plays_retries_undoes_and_reloads(play, model):
    model.queue("The door opens.", "Nobody comes.")
    play.send("knock")
    play.expect_story("Rain falls.", "You knock.", "The door opens.")
    expect(play.box).to_be_empty()

    play.press("Retry")
    play.expect_story("Rain falls.", "You knock.", "Nobody comes.")
    expect(play.page.get_by_text("2 of 2")).to_be_visible()
    play.page.get_by_role("button", name="Previous reply").click()
    play.expect_story("Rain falls.", "You knock.", "The door opens.")

    play.press("Undo")
    play.expect_story("Rain falls.")
    play.press("Redo")
    play.expect_story("Rain falls.", "You knock.", "The door opens.")

    play.page.reload()
    play.expect_story("Rain falls.", "You knock.", "The door opens.")


def test_a_reply_streams_and_is_announced_only_when_finished(play, model):
    finish = Event()
    model.queue(Reply("A 🦉 *calls* twice.", hold=finish))
    announcer = play.page.locator("[data-part=announcer]")

    play.send("listen")
    expect(play.live_reply).to_contain_text("A 🦉 calls")
    expect(announcer).to_have_text("The narrator is writing.")
    finish.set()

    expect(announcer).to_have_text("A 🦉 calls twice.")
    expect(play.live_reply).to_be_hidden()


def test_stop_keeps_the_whole_sentences(play, model):
    model.queue(Reply("The bell rings. Then a very long", hold=Event()))
    play.send("wait")
    expect(play.live_reply).to_contain_text("Then a very")

    play.press("Stop")

    play.expect_story("Rain falls.", "You wait.", "The bell rings.")


def test_any_turn_can_be_edited_erased_or_forked_from(play):
    play.take_turn("knock")

    play.use_tool(play.turns.first, "Edit")
    play.page.get_by_label("Text of this turn").fill("Snow falls.")
    play.page.get_by_role("button", name="Save").click()
    play.use_tool(play.turns.nth(1), "Erase")
    play.confirm("Erase")
    play.expect_story("Snow falls.", "The story goes on.")

    play.use_tool(play.turns.first, "Fork")
    play.confirm("Fork")
    play.expect_story("Snow falls.")
    assert play.adventure_id not in play.page.url


def test_the_keyboard_alone_is_enough(play, model):
    keyboard = play.page.keyboard
    model.queue("She nods.")

    keyboard.press("Alt+3")
    keyboard.type("Marta comes in.")
    keyboard.press("Enter")
    play.expect_story("Rain falls.", "Marta comes in.", "She nods.")
    play.expect_idle()
    keyboard.press("Alt+z")
    play.expect_story("Rain falls.")

    for _ in ("Report", "Erase", "Fork", "Edit"):
        keyboard.press("Shift+Tab")
    keyboard.press("Enter")
    keyboard.type(" Hard.")
    keyboard.press("Control+Enter")
    play.expect_story("Rain falls. Hard.")
    expect(play.turns.first).to_be_focused()


def test_the_enter_that_picks_a_character_does_not_send(play):
    play.box.fill("龙")
    play.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    play.take_turn("龙门")

    expect(play.turns.nth(1)).to_contain_text("龙门")


def test_markdown_is_shown_but_html_stays_text(play, model):
    html = '<img src=x onerror="alert(1)"> ![map](/map.png) [go](javascript:alert(1))'
    model.queue(f"A **bold** sign says {html} in red.")

    play.take_turn("read <script>alert(1)</script>")

    expect(play.turns.nth(1)).to_contain_text("<script>alert(1)</script>")
    expect(play.turns.last).to_contain_text(html)
    expect(play.turns.last.locator("strong")).to_have_text("bold")
    expect(play.turns.locator("img, script, a")).to_have_count(0)


def test_older_turns_load_on_scroll_without_moving_the_page(tab, call_api):
    for number in range(30):
        action = {"mode": "story", "text": f"Hour {number} passes."}
        call_api("POST", f"/api/game/v1/adventures/{tab.adventure_id}/actions", action)
    tab.open()
    expect(tab.turns).to_have_count(50)
    expect(tab.turns.last).to_be_in_viewport()

    tab.page.get_by_role("region", name="Story").evaluate("story => story.scrollTo(0, 0)")

    expect(tab.turns).to_have_count(61)
    expect(tab.page.get_by_text("Hour 5 passes.")).to_be_in_viewport()
    tab.take_turn("yawn")
    expect(tab.turns.last).to_be_in_viewport()


def test_a_phone_needs_no_sideways_scrolling(play):
    play.page.set_viewport_size({"width": 360, "height": 640})
    play.take_turn("shout " + "a" * 200)

    story = play.page.get_by_role("region", name="Story")
    assert story.evaluate("story => story.scrollWidth <= story.clientWidth")
    expect(play.find_control("Redo")).to_be_in_viewport(ratio=1)


def test_the_story_stays_at_its_end_when_the_phone_is_turned(play, model):
    model.queue(
        "\n\n".join(f"Wave {number} breaks on the long grey shore." for number in range(30))
    )
    play.take_turn("watch the sea")

    for width, height in [(360, 740), (740, 360), (360, 740)]:
        play.page.set_viewport_size({"width": width, "height": height})
        expect(play.turns.get_by_text("Wave 29")).to_be_in_viewport()


def test_a_reader_who_scrolls_back_keeps_their_place_when_the_reply_ends(play, model):
    finish = Event()
    model.queue(Reply("\n\n".join(f"Wave {number} breaks." for number in range(60)), hold=finish))
    play.send("watch the sea")
    expect(play.live_reply.get_by_text("Wave 59")).to_be_in_viewport()

    play.live_reply.get_by_text("Wave 30").evaluate("line => line.scrollIntoView()")
    expect(play.page.get_by_role("button", name="Go to the newest turn")).to_be_visible()
    finish.set()

    expect(play.turns.get_by_text("Wave 32")).to_be_in_viewport()


def test_an_action_sent_before_a_new_story_has_loaded_is_followed_to_its_end(tab, call_api, model):
    adventure = f"/api/v1/adventures/{tab.adventure_id}/"
    opening = "\n\n".join(f"Drop {number} falls." for number in range(40))
    world = call_api("GET", adventure)["world"]
    call_api("PATCH", f"/api/v1/worlds/{world}/", {"opening": opening})
    adventure_id = call_api("POST", "/api/v1/adventures/", {"world": world})["id"]
    reads, actions = [], []
    tab.page.route("**/turns/*", lambda route: reads.append(route))
    tab.page.route("**/actions", lambda route: actions.append(route))
    with tab.page.expect_request("**/turns/*"):
        tab.page.goto(f"/adventures/{adventure_id}/")
    model.queue("The door opens.")

    with tab.page.expect_request("**/actions"):
        tab.send("knock")
    reads[0].continue_()
    expect(tab.turns).to_have_count(1)
    tab.page.unroute_all()

    expect(tab.turns.get_by_text("The door opens.")).to_be_in_viewport()
