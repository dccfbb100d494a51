import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SECRET = "I found a horn button on the lighthouse stairs."


@pytest.fixture
def adventure_id(call_api):
    answers = {"What is your name?": "Odile", "What one thing did you save from the tide?": "a fan"}
    start = {"world": "the-late-mr-pell", "answers": answers}
    return call_api("POST", "/api/v1/adventures/", start)["id"]


def find_present(play):
    return play.page.get_by_role("region", name="Who is here").get_by_role("listitem")


def address(play, mode, name, text):
    play.page.get_by_role("radio", name=mode).check()
    play.page.get_by_role("combobox", name="To", exact=True).select_option(label=name)
    play.take_turn(text)


def open_cast(play):
    play.page.get_by_title("Places and people").click()


def open_character(play, name):
    open_cast(play)
    play.panel.get_by_role("button", name=name).click()


def read_last_prompt(model):
    return model.requests[-1].system + model.requests[-1].prompt


def test_a_whisper_passes_the_priest_reaches_the_guard_and_is_undone(play, model):
    model.queue("I never repeat things. [emote: thrilled]")
    address(play, "Whisper", "Marta", SECRET)
    expect(play.turns.nth(1)).to_have_accessible_name("Your whisper")
    expect(play.turns.last).to_contain_text(re.compile("Marta.*thrilled.*Only you hear", re.S))

    address(play, "Say", "Father Ode", "What did I find, Father?")
    assert "You are Father Ode" in read_last_prompt(model)
    assert "button on the lighthouse" not in read_last_prompt(model)

    open_character(play, "Sergeant Ilse")
    chain = play.panel.get_by_role("list", name="Who told whom").get_by_role("listitem")
    rumor = play.panel.locator(".memory", has_text="horn button")
    expect(rumor).to_contain_text("64% sure")
    expect(rumor.locator(".chain li")).to_have_text(["Odile", "Marta", "Bram", "Sergeant Ilse"])

    for turns_left in (3, 1):
        play.press("Undo")
        expect(play.turns).to_have_count(turns_left)
    expect(chain).to_have_count(0)
    for name in ("Marta", "Bram", "Sergeant Ilse"):
        open_character(play, name)
        expect(play.panel.get_by_text(f"{name} remembers nothing of you.")).to_be_visible()


def test_a_memory_is_searched_for_and_forgotten_and_its_echo_is_marked(play, model):
    model.queue("Rain again.", "A horn button, on the lighthouse stairs? Dear me.")
    address(play, "Whisper", "Father Ode", "My boots leak.")
    address(play, "Whisper", "Father Ode", SECRET)
    open_character(play, "Father Ode")
    play.panel.get_by_role("searchbox").fill("button")
    play.panel.get_by_role("searchbox").press("Enter")
    memory = play.panel.locator(".memory", has_text="I found a horn button")
    expect(memory).to_contain_text("Found:")

    memory.get_by_role("button", name="Forget").click()

    expect(play.turns.last).to_contain_text("rests on something forgotten")
    play.panel.get_by_label("Kind of memory").select_option("Forgotten")
    expect(memory.get_by_role("button", name="Restore")).to_be_visible()


def test_a_card_can_be_limited_to_one_character(play, model):
    play.open_tab("Cards")
    play.panel.get_by_role("button", name="New card").click()
    expect(play.panel).to_contain_text("narrator, marta, ode")
    play.panel.get_by_label("Keys", exact=True).fill("cellar")
    play.panel.get_by_label("What the narrator is told").fill("The cellar floods.")
    play.panel.get_by_label("Known to", exact=True).fill("marta")
    play.panel.get_by_role("button", name="Save card").click()
    expect(play.panel.get_by_role("button", name="Untitled")).to_be_visible()

    for name, knows in (("Father Ode", False), ("Marta", True)):
        address(play, "Say", name, "What of the cellar?")
        assert ("The cellar floods." in read_last_prompt(model)) == knows


def test_going_elsewhere_changes_who_is_here(play):
    expect(find_present(play).locator("strong")).to_have_text(["Marta", "Father Ode"])
    expect(find_present(play).locator("img").first).to_have_js_property("naturalWidth", 256)

    open_cast(play)
    play.panel.get_by_role("button", name="Go to the harbor").click()

    expect(find_present(play).locator("strong")).to_have_text(["Sergeant Ilse"])


def test_a_whisper_to_nobody_is_kept_and_not_sent(play, model):
    play.page.get_by_role("radio", name="Whisper").check()
    play.send(SECRET)

    expect(play.alert).to_have_text("Say who the whisper is to.")
    expect(play.box).to_have_value(SECRET)
    assert model.requests == []


def test_the_narrator_hands_over_to_a_character(play, model):
    model.queue("The fire spits. [speak: Marta]", "Mind the rug.")
    play.send("stamp my boots")

    expect(play.turns.last).to_have_accessible_name("Marta")
    expect(play.page.locator("[data-part=announcer]")).to_have_text(
        "The fire spits. Marta: Mind the rug."
    )


def test_a_private_chat_on_a_phone_keeps_its_own_turns_and_draft(play, model):
    greeting = re.compile("wind that handle")
    play.page.set_viewport_size({"width": 360, "height": 640})
    play.box.fill("a draft for the story")
    open_character(play, "Wren")
    play.panel.get_by_role("link", name="Chat in private").click()
    play.expect_story(greeting)
    expect(play.box).to_have_value("")

    model.queue("Go away.", "Stay, then.")
    play.send("Hello")
    play.expect_story(greeting, "Hello", "Go away.")
    play.press("Retry")
    expect(play.turns.last).to_contain_text("Stay, then.")
    play.use_tool(play.turns.last, "Edit")
    play.page.get_by_label("Text of this turn").fill("Stay a while.")
    play.page.get_by_role("button", name="Save", exact=True).click()
    expect(play.page.get_by_label("Text of this turn")).to_have_count(0)
    play.box.fill("a draft for Wren")
    play.page.reload()
    expect(play.turns.last).to_contain_text("Stay a while.")
    expect(play.box).to_have_value("a draft for Wren")
    play.press("Undo")
    play.expect_story(greeting)

    play.page.get_by_role("link", name="Back to the story").click()
    expect(play.box).to_have_value("a draft for the story")
    play.expect_story(re.compile("Dear Odile"))


def test_a_notebooks_line_can_be_struck_out_and_the_rest_downloaded(play):
    address(play, "Whisper", "Father Ode", "Remember that I hate eels.")
    open_character(play, "Father Ode")
    play.panel.get_by_role("radio", name="Notebooks").check()

    line = play.panel.locator(".notebook li", has_text="eels")
    line.get_by_role("button", name="Forget").click()

    expect(play.panel.get_by_role("region", name="Struck out")).to_contain_text("eels")
    with play.page.expect_download() as download:
        play.panel.get_by_role("link", name="Download as Markdown").click()
    assert download.value.suggested_filename == "father-ode-notebooks.zip"


def test_someone_the_narrator_invented_becomes_a_character(play, model):
    model.queue("Old Tam mends a net by the door. Rain falls.")
    play.take_turn("look around")
    open_cast(play)
    play.panel.get_by_text("Make a character").click()
    play.panel.get_by_label("Their name").fill("Old Tam")
    play.panel.get_by_label("What they are").fill("fisherman")
    expect(play.panel.get_by_label("Description")).to_have_value("Old Tam mends a net by the door.")
    play.panel.get_by_role("button", name="Add to the cast").click()

    expect(find_present(play).last.locator(".portrait")).to_have_text("OT")
    play.panel.get_by_role("button", name="Say").click()
    play.take_turn("Any luck?")
    assert "You are Old Tam: fisherman" in read_last_prompt(model)


def test_a_player_picks_a_profile_in_the_adventure(play, model, call_api):
    profile = call_api("POST", "/api/v1/profiles/", {"name": "Ines", "appearance": "A red scarf"})
    open_cast(play)
    play.panel.get_by_role("button", name="Play as").click()
    expect(play.panel.get_by_text("Ines · A red scarf")).to_be_visible()

    address(play, "Say", "Marta", "Good evening")

    assert "Ines (A red scarf)" in read_last_prompt(model)
    call_api("DELETE", f"/api/v1/profiles/{profile['id']}/")


def test_a_setting_goes_back_to_following_the_model(play):
    field = play.panel.get_by_label("Reply, in tokens")
    play.open_tab("Settings")
    play.panel.get_by_text("Tokens and samplers").click()
    expect(field).not_to_have_value("")
    automatic = field.input_value()
    field.fill("77")
    play.panel.get_by_role("button", name="Save settings").click()

    play.panel.get_by_role("button", name="Auto").click()

    expect(field).to_have_value(automatic)


def test_a_player_sees_that_a_card_is_hidden_and_cannot_open_it(tab):
    # The browser's account is the site's owner, from whom the server hides nothing.
    card = {"title": "Hidden card", "text": "hidden, 9 tokens", "keys": [], "hidden": True}
    listing = {"results": [card], "next": None}
    tab.page.route("**/api/v1/cards/*", lambda route: route.fulfill(json=listing))

    tab.open().open_tab("Cards")

    expect(tab.panel.get_by_role("button", name="hidden, 9 tokens")).to_be_disabled()
