import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

BURIAL = "You bury the silver astrolabe under the split oak, seven paces north of the well."
SCENERY = "Clouds drift by. The grass is wet and the air is cold. Somewhere a bird sings and stops."


@pytest.fixture
def narrate(call_api, adventure_id, model):
    def narrate(*texts):
        for text in texts:
            action = {"mode": "story", "text": text}
            call_api("POST", f"/api/game/v1/adventures/{adventure_id}/actions", action)

    return narrate


@pytest.fixture
def journal(tab, narrate):
    """The journal of a story with one summarized scene, which starts with a burial."""
    narrate(f"{BURIAL} {SCENERY}", *travel(6))
    tab.open().open_tab("Journal")
    expect(find_node(tab, "Scene 1")).to_contain_text("Turns 0–11")
    return tab


def travel(days):
    return [f"On day {day} you walk on along the coast road. {SCENERY}" for day in range(days)]


def find_node(play, title):
    return play.panel.get_by_role("listitem", name=title, exact=True)


def find_memory(play, text):
    return play.panel.locator(".memory", has_text=text)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def correct(play, row, text):
    press(row, "Correct")
    play.panel.get_by_role("textbox").fill(text)
    press(play.panel, "Save")
    expect(play.panel.get_by_role("textbox")).to_have_count(0)


def search(play, text):
    play.panel.get_by_role("searchbox").fill(text)
    press(play.panel, "Search")


def test_a_scene_opens_down_to_a_turns_full_words(journal):
    journal.panel.get_by_role("button", name="Scene 1").click()
    memory = find_memory(journal, "astrolabe")
    expect(memory).not_to_contain_text(SCENERY)

    press(memory, "Full words")

    expect(memory).to_contain_text(f"{BURIAL} {SCENERY}")
    expect(journal.panel.get_by_text("Up to date")).to_be_visible()


def test_a_memory_is_found_corrected_pinned_forgotten_and_restored(journal):
    memory = find_memory(journal, "astrolabe")
    search(journal, "astrolabe")
    expect(memory).to_contain_text("Found:")
    correct(journal, memory, "The astrolabe is <b>gold</b>.")
    press(memory, "Pin")
    expect(memory).to_contain_text("Pinned")
    journal.panel.get_by_role("radio", name="Pinned").check()
    expect(journal.panel.locator(".memory")).to_contain_text(["The astrolabe is <b>gold</b>."])

    press(memory, "Forget")
    expect(memory).to_have_count(0)
    journal.panel.get_by_role("radio", name="Forgotten").check()
    press(memory, "Restore")
    expect(journal.panel).to_contain_text("Nothing has been forgotten.")

    search(journal, "astrolabe")
    expect(memory).to_contain_text("gold")


def test_a_corrected_summary_waits_for_a_decision_when_its_turns_change(journal):
    scene = find_node(journal, "Scene 1")
    outdated = journal.panel.get_by_role("list", name="Outdated summaries")
    correct(journal, scene, "I hid my treasure.")
    expect(scene).to_contain_text("Pinned")

    journal.panel.get_by_role("button", name="Scene 1").click()
    press(find_memory(journal, "astrolabe"), "Forget")
    expect(journal.page.get_by_role("dialog")).to_contain_text("pinned summary of Scene 1")
    journal.confirm("Cancel")

    journal.use_tool(journal.turns.nth(3), "Erase")
    expect(journal.page.get_by_role("dialog")).to_contain_text("pinned summary of Scene 1")
    journal.confirm("Erase")
    expect(outdated).to_contain_text("I hid my treasure.")
    expect(outdated).to_contain_text("astrolabe")
    press(outdated, "Use my words")
    expect(outdated).to_be_empty()
    expect(scene).to_contain_text("I hid my treasure.")

    press(scene, "Write again")
    journal.confirm("Write again")
    expect(scene.locator(".remembered").first).to_contain_text("astrolabe")


def test_what_is_open_or_half_typed_survives_becoming_part_of_a_chapter(journal, narrate):
    editor = journal.panel.get_by_label("Text of this summary")
    journal.panel.get_by_role("button", name="Scene 1").click()
    press(find_node(journal, "Scene 1"), "Correct")
    editor.fill("I hid my")

    narrate(*travel(18))

    chapter = find_node(journal, "Chapter 1")
    expect(chapter.locator(".memory", has_text="astrolabe")).to_be_visible()
    expect(editor).to_have_value("I hid my")
    expect(editor).to_be_focused()
    editor.press("Escape")
    expect(editor).to_have_count(0)
    expect(chapter).to_be_visible()


def test_failed_upkeep_is_reported(play):
    play.page.route("**/upkeep", lambda route: route.fulfill(json={"pending": 2, "failed": 1}))
    play.open_tab("Journal")

    expect(play.panel).to_contain_text("Catching up: 2 jobs")
    expect(play.panel).to_contain_text("1 upkeep job failed.")


def test_a_buried_object_is_recalled_far_past_the_context(tab, narrate, call_api, model):
    settings = {"context_tokens": 1_000, "layout": "classic"}
    call_api("PATCH", f"/api/v1/adventures/{tab.adventure_id}/", settings)
    narrate(BURIAL, *travel(60))

    tab.open().send("go back to the split oak and dig")
    expect(tab.turns.nth(-2)).to_contain_text("split oak")
    tab.use_tool(tab.turns.last, "Inspect")

    memories = tab.panel.get_by_role("group").filter(has_text="Earlier turns recalled")
    memories.locator("summary").click()
    recalled = memories.get_by_role("listitem").filter(has_text=BURIAL)
    expect(recalled).to_contain_text("Turn 1")
    expect(recalled.locator(".why")).to_contain_text("keywords")
    assert "astrolabe" not in model.requests[-1].prompt.partition("Recent Story:")[2]
