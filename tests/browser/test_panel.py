import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_inspector_shows_which_key_fired_which_card(play):
    play.take_turn("lift the lantern")

    play.use_tool(play.turns.last, "Inspect")
    play.panel.locator("summary", has_text="Lore").click()

    expect(play.panel.get_by_text('key "lantern"')).to_be_visible()
    expect(play.panel.get_by_text("It burns green.")).to_be_visible()
    expect(play.page.get_by_title("Tokens that this adventure")).not_to_have_text("0 tokens")


def test_a_card_added_in_play_reaches_the_narrator(play, model):
    play.open_tab("Cards")
    play.panel.get_by_role("button", name="New card").click()
    play.panel.get_by_label("Title").fill("Admiral")
    play.panel.get_by_label("Keys", exact=True).fill("tomcat, cat")
    play.panel.get_by_label("What the narrator is told").fill("He has one ear.")
    play.panel.get_by_role("button", name="Save card").click()
    expect(play.panel.get_by_role("button", name="Admiral")).to_be_visible()

    play.take_turn("greet the cat")

    assert "He has one ear." in model.requests[0].prompt


def test_a_worlds_card_can_be_changed_and_brought_back(play):
    card = play.panel.get_by_role("button", name="Lantern")
    play.open_tab("Cards")
    card.click()
    play.panel.get_by_label("What the narrator is told").fill("It burns blue.")
    play.panel.get_by_role("button", name="Save card").click()
    expect(card).to_contain_text("It burns blue.")

    card.click()
    play.panel.get_by_role("button", name="Back to the world's").click()
    play.confirm("Delete")

    expect(card).to_contain_text("World")
    card.click()
    expect(play.panel.get_by_label("What the narrator is told")).to_have_value("It burns green.")


def test_a_text_can_be_overridden_and_go_back_to_the_worlds(play, model):
    note = play.panel.get_by_role("textbox", name="Author's note")
    back = play.panel.get_by_role("button", name="back to the world's")
    play.open_tab("Settings")
    note.fill("Be jolly.")
    play.panel.get_by_role("button", name="Save settings").click()
    expect(back).to_have_count(1)

    play.take_turn("knock")
    assert "Be jolly." in model.requests[0].prompt

    back.click()
    expect(note).to_have_value("Be eerie.")


def test_choosing_a_layout_saves_nothing_else(play):
    play.open_tab("Settings")
    play.panel.get_by_text("Tokens and samplers").click()
    play.panel.get_by_label("Prompt layout").select_option("Classic")
    with play.page.expect_request(lambda request: request.method == "PATCH") as saving:
        play.panel.get_by_role("button", name="Save settings").click()
    assert saving.value.post_data_json == {"layout": "classic"}
    expect(play.panel.get_by_text("Saved", exact=True)).to_be_visible()

    play.take_turn("knock")
    play.use_tool(play.turns.last, "Inspect")

    expect(play.panel).to_contain_text("classic layout")


def test_every_tab_fits_on_a_phone(play):
    play.page.set_viewport_size({"width": 360, "height": 640})
    play.open_tab("Journal")

    for tab in play.page.get_by_role("tab").all():
        expect(tab).to_be_in_viewport(ratio=1)


def test_arrow_keys_reach_each_group_which_reopens_where_it_was_left(play):
    play.open_tab("Sheet")
    keyboard, chosen = play.page.keyboard, play.page.get_by_role("tab", selected=True)

    keyboard.press("ArrowRight")
    expect(chosen).to_have_text(["Story", "Journal"])
    play.page.get_by_role("tab", name="Story").focus()
    keyboard.press("ArrowRight")
    expect(chosen).to_have_text(["More", "Settings"])
    keyboard.press("ArrowLeft")

    expect(chosen).to_have_text(["Story", "Journal"])
    expect(play.panel.get_by_role("search")).to_be_visible()


def test_the_inspector_lets_go_of_a_reply_that_is_undone(play, model):
    model.queue("First.", "Second.", "Third.")
    for deed in ("knock", "wait", "listen"):
        play.take_turn(deed)
    play.use_tool(play.turns.nth(4), "Inspect")
    excerpt = play.panel.locator("[data-part=excerpt]")
    expect(excerpt).to_have_text("Second.")

    play.press("Undo")
    expect(play.turns).to_have_count(5)
    play.press("Undo")

    expect(excerpt).to_have_text("First.")
