import json
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.model_server import Fault, Reply

pytestmark = pytest.mark.browser


def test_two_tabs_stay_in_step(play):
    other = play.open_second_tab()

    play.take_turn("knock")
    other.expect_story("Rain falls.", "You knock.", "The story goes on.")

    other.press("Undo")
    play.expect_story("Rain falls.")


def test_a_tab_that_opens_mid_reply_catches_up(play, model):
    finish = Event()
    model.queue(Reply("The bell rings twice.", hold=finish))
    play.send("wait")
    expect(play.live_reply).to_contain_text("The bell rings")

    play.page.reload()
    expect(play.live_reply).to_contain_text("The bell rings")
    finish.set()

    play.expect_story("Rain falls.", "You wait.", "The bell rings twice.")


def test_a_dropped_socket_heals_and_finds_what_it_missed(tab):
    sockets = []
    online = True

    def route_socket(socket):
        if online:
            socket.connect_to_server()
        sockets.append(socket)

    tab.page.route_web_socket("**/ws/**", route_socket)
    tab.open()
    other = tab.open_second_tab()

    online = False
    sockets[-1].close()
    expect(tab.page.get_by_text("Reconnecting")).to_be_visible()
    other.take_turn("knock")
    online = True
    sockets[-1].close()

    tab.expect_story("Rain falls.", "You knock.", "The story goes on.")
    expect(tab.page.get_by_text("Reconnecting")).to_be_hidden()


def test_a_socket_that_loses_events_has_the_page_read_again(tab):
    sockets = []
    tab.page.route_web_socket("**/ws/**", lambda socket: sockets.append(socket))
    tab.open()
    tab.open_second_tab().take_turn("knock")

    with tab.page.expect_request("**/members"):
        sockets[-1].send(json.dumps({"type": "stale"}))

    tab.expect_story("Rain falls.", "You knock.", "The story goes on.")


def test_a_failed_reply_says_why_and_can_be_retried(play, model):
    model.queue(Fault(401), "The door opens.")
    play.send("knock")
    expect(play.alert).to_contain_text("key")

    play.page.reload()
    play.alert.get_by_role("button", name="Retry").click()

    play.expect_story("Rain falls.", "You knock.", "The door opens.")
    expect(play.alert).to_have_count(0)
    expect(play.find_control("Retry")).to_be_focused()


def test_the_refusal_to_act_during_a_reply_goes_when_the_reply_ends(play, model):
    finish = Event()
    model.queue(Reply("The bell rings twice.", hold=finish))
    play.send("wait")
    expect(play.live_reply).to_contain_text("The bell rings")
    play.send("knock")
    expect(play.alert).to_contain_text("still being written")

    finish.set()

    expect(play.alert).to_have_count(0)
    expect(play.box).to_have_value("knock")


def test_a_failed_load_is_an_error_and_not_an_empty_story(tab):
    tab.page.route("**/turns/*", lambda route: route.fulfill(status=500))
    tab.page.goto(f"/adventures/{tab.adventure_id}/")
    expect(tab.alert).to_contain_text("The story couldn't be loaded.")
    expect(tab.page.get_by_text("The page is blank.")).to_be_hidden()

    tab.page.unroute("**/turns/*")

    tab.expect_story("Rain falls.")
    expect(tab.alert).to_have_count(0)


def test_an_unsent_draft_survives_a_reload(play):
    play.page.get_by_role("radio", name="Say").check()
    play.box.fill("Who goes")

    play.page.reload()

    expect(play.box).to_have_value("Who goes")
    expect(play.page.get_by_role("radio", name="Say")).to_be_checked()


def test_a_refused_action_stays_in_the_box(play):
    play.send("a" * 20_001)

    expect(play.alert).to_contain_text("20,000")
    expect(play.box).to_have_value("a" * 20_001)


def test_sending_again_after_a_lost_answer_acts_once(play):
    def lose_answer(route):
        route.fetch()
        route.abort()

    play.page.route("**/actions", lose_answer, times=1)
    play.send("knock")
    expect(play.alert).to_contain_text("can't be reached")
    play.expect_story("Rain falls.", "You knock.", "The story goes on.")
    expect(play.box).to_have_value("knock")

    play.box.press("Enter")

    expect(play.box).to_be_empty()
    play.open().expect_story("Rain falls.", "You knock.", "The story goes on.")


def test_an_edit_does_not_silently_replace_one_from_another_tab(play):
    other = play.open_second_tab()
    for tab, text in [(play, "Snow falls."), (other, "Hail falls.")]:
        tab.use_tool(tab.turns.first, "Edit")
        tab.page.get_by_label("Text of this turn").fill(text)
    other.page.get_by_role("button", name="Save").click()
    expect(other.page.get_by_label("Text of this turn")).to_have_count(0)

    play.page.get_by_role("button", name="Save").click()
    expect(play.alert).to_contain_text("changed elsewhere")
    play.page.get_by_role("button", name="Save").click()

    other.expect_story("Snow falls.")


def test_a_download_shows_its_progress_while_the_action_waits(tab, model, call_api):
    sockets = []
    tab.page.route_web_socket("**/ws/**", lambda socket: sockets.append(socket))
    model.queue(Reply(hold=Event()))
    tab.open().send("knock")
    expect(tab.live_reply).to_be_visible()
    status = call_api("GET", f"/api/v1/adventures/{tab.adventure_id}/conversation/")

    reply = {"conversation": status["id"], "reply_id": status["writing"]["reply_id"]}
    progress = {"type": "waiting", "message": "Downloading the model", "fraction": 0.4}
    sockets[-1].send(json.dumps(reply | progress))

    bar = tab.page.get_by_role("progressbar", name="Downloading the model")
    expect(bar).to_have_attribute("value", "0.4")
    tab.press("Stop")
    expect(bar).to_be_hidden()


def test_a_wait_is_announced_once_and_ends_with_the_first_words(tab, model, call_api):
    sockets = []
    tab.page.route_web_socket("**/ws/**", lambda socket: sockets.append(socket))
    model.queue(Reply("", hold=Event()))
    tab.open().send("knock")
    expect(tab.live_reply).to_be_visible()
    path = f"/api/v1/adventures/{tab.adventure_id}/"
    status = call_api("GET", f"{path}conversation/")
    reply = {"conversation": status["id"], "reply_id": status["writing"]["reply_id"]}

    def send(**event):
        sockets[-1].send(json.dumps(reply | event))

    send(type="waiting", message="Downloading: 1 MB", fraction=0.1)
    send(type="waiting", message="Downloading: 2 MB", fraction=0.2)
    expect(tab.live_reply).to_contain_text("2 MB")
    expect(tab.page.locator("[data-part=announcer]")).to_have_text("Downloading: 1 MB")

    details = call_api("GET", path)
    details["model"]["notice"] = "A smaller model stands in."
    tab.page.route(f"**{path}", lambda route: route.fulfill(json=details))
    expect(tab.page.get_by_text("A smaller model stands in.")).to_be_visible()

    send(type="chunk", offset=0, text="The door")
    send(type="waiting", message="Reading the story", fraction=None)
    expect(tab.live_reply).to_contain_text("The door")
    expect(tab.page.get_by_role("progressbar")).to_be_hidden()
    tab.press("Stop")


def test_a_warning_about_the_model_shows_until_it_is_dismissed(play, model):
    warning = play.page.locator(".desk .warning:visible")
    model.queue(Reply("The door opens.", input_tokens=5))

    play.take_turn("knock and " * 500)
    expect(warning).to_contain_text("tokens")

    warning.get_by_role("button", name="Dismiss").click()
    expect(warning).to_have_count(0)
