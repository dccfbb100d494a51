"""Two browsers in one adventure. It is one test, in scenes, because getting there takes time."""

import re
import threading
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PASSWORD
from tests.browser.play_page import PlayPage
from tests.model_server import Reply

pytestmark = pytest.mark.browser

SECRET = "I found a horn button."
CONFIDENCE = "Keep that button hidden."


@pytest.fixture
def adventure_id(call_api):
    answers = {"What is your name?": "Odile", "What one thing did you save from the tide?": "a fan"}
    start = {"world": "the-late-mr-pell", "answers": answers}
    adventure_id = call_api("POST", "/api/v1/adventures/", start)["id"]
    call_api("PATCH", f"/api/v1/adventures/{adventure_id}/", {"initiative": "off"})
    return adventure_id


@pytest.fixture
def guest(browser, adventure_id):
    """A browser with no account yet, which keeps every frame that its sockets receive."""
    with browser.new_context() as context:
        guest = PlayPage(context.new_page(), adventure_id)
        guest.frames = []

        def listen(socket):
            socket.on("framereceived", lambda frame: guest.frames.append(frame))

        guest.page.on("websocket", listen)
        yield guest


def test_two_friends_share_a_story_and_keep_their_secrets(play, guest, model, call_api):
    invite_and_join(play, guest)
    act_at_once(play, guest, model)
    whisper(play, guest, model)
    chat_in_a_group(play, guest, model)
    link_a_bot(play, call_api)
    remove(play, guest)


def invite_and_join(host, guest):
    company = host.page.get_by_role("button", name="Players:")
    expect(company).to_be_hidden()
    host.open_tab("Players")
    host.panel.get_by_role("button", name="Invite by link").click()
    link = host.panel.get_by_label("Invitation link")
    expect(link).to_have_value(re.compile("/join/"))

    guest.page.goto(link.input_value())
    guest.page.locator("[name=name]").fill("Bruno")
    guest.page.get_by_label("Username").fill(f"guest-{uuid4().hex}")
    for field in guest.page.locator("[type=password]").all():
        field.fill(PASSWORD)
    guest.page.get_by_role("button", name="Join").click()
    guest.expect_idle()

    expect(company).to_have_accessible_name("Players: Bruno is here")
    guest.page.get_by_role("button", name="Players: Odile is here").click()
    expect(guest.panel).to_contain_text("Moderators and the owners of this site can read them")
    expect(guest.panel.get_by_role("button", name="Invite by link")).to_be_hidden()
    expect(guest.page.get_by_role("tab", name="Settings", include_hidden=True)).to_have_count(0)


def act_at_once(host, guest, model):
    hold = threading.Event()
    model.queue(Reply("The fire roars. ", hold=hold), "The door gives.")
    try:
        guest.box.fill("open the door")
        expect(host.page.get_by_text("Bruno is typing…")).to_be_visible()
        host.send("stoke the fire")
        expect(guest.live_reply).to_contain_text("The fire roars.")
        expect(guest.box).to_have_value("open the door")
        guest.find_control("Send").click()
        expect(guest.find_control("Stop")).to_be_visible()
    finally:
        hold.set()

    for player in (host, guest):
        lines = ["stoke the fire", "open the door", "The fire roars.", "The door gives."]
        expect(player.turns).to_contain_text(lines)
        expect(player.turns.locator(".speaker:visible")).to_have_text(["Odile", "Bruno"])
        player.expect_idle()


def whisper(host, guest, model):
    model.queue(CONFIDENCE, "Rain drums on.")
    host.page.get_by_role("radio", name="Whisper").check()
    expect(host.page.get_by_text("Other players can’t read this. Moderators can.")).to_be_visible()
    host.page.get_by_role("combobox", name="To", exact=True).select_option(label="Marta")
    host.take_turn(SECRET)
    expect(host.turns.last).to_contain_text(CONFIDENCE)

    expect(guest.turns.last).to_contain_text(re.compile("Odile whispers.* to Marta"))
    # Frames arrive in order, so once a later reply has come, a leak would have too.
    guest.take_turn("listen")
    assert "drums" in "".join(guest.frames)
    assert "button" not in "".join(guest.frames)
    assert not re.search("horn button|button hidden", guest.page.content())


def chat_in_a_group(host, guest, model):
    host.panel.get_by_text("Start a group chat").click()
    for name in ("Marta", "Father Ode", "Bruno"):
        host.panel.get_by_role("checkbox", name=name).check()
    host.panel.get_by_label("What to call it").fill("Back room")
    host.panel.get_by_role("button", name="Start the chat").click()
    guest.panel.get_by_role("link", name="Back room").click()
    for player in (host, guest):
        expect(player.page.get_by_text("nobody has spoken yet")).to_be_visible()

    model.queue("Not a soul.")
    host.send("The tide turns at nine.")
    expect(guest.turns).to_have_count(1)
    guest.send("Marta, who was out last night?")
    for player in (host, guest):
        expect(player.turns).to_contain_text(["turns at nine", "out last night", "Not a soul."])
    [prompt] = [each.prompt for each in model.requests if "out last night" in each.prompt]
    assert "turns at nine" in prompt
    assert "horn button" not in prompt


def link_a_bot(host, call_api):
    host.open_tab("Players")
    host.panel.get_by_text("Link a game or bot").click()
    host.panel.get_by_role("button", name="Get a code").click()
    code = host.panel.get_by_label("Link code")
    expect(code).to_have_value(re.compile("HSY-"))

    chat = f"/api/game/v1/adventures/{host.adventure_id}/npcs/marta/chat"
    call_api("POST", chat, {"player_id": "odile-7", "text": code.input_value()})
    host.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(code).to_be_hidden()

    host.panel.get_by_role("button", name="Unlink odile-7").click()
    host.confirm("Unlink")
    expect(host.panel).to_contain_text("Unlinked.")


def remove(host, guest):
    host.panel.get_by_role("button", name="Remove Bruno").click()
    host.confirm("Remove")
    expect(guest.alert).to_contain_text("You are no longer in this adventure")
    expect(guest.box).to_be_hidden()
    expect(host.page.get_by_role("button", name="Players:")).to_be_hidden()
