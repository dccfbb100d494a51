import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def adventure_id(call_api):
    answers = {"What is your name?": "Odile", "What one thing did you save from the tide?": "a fan"}
    start = {"world": "the-late-mr-pell", "answers": answers}
    return call_api("POST", "/api/v1/adventures/", start)["id"]


def test_a_player_lets_the_scene_run_and_takes_it_back(play, model):
    model.queue("Were you out last night?", "I was at my prayers.")
    play.page.get_by_title("Places and people").click()
    form = play.page.get_by_role("form", name="Let the scene run")
    form.get_by_label("Who starts").select_option(label="Father Ode")
    form.get_by_label("Who answers").select_option(label="Marta")
    form.get_by_label("Length of the talk").select_option("2")

    form.get_by_role("button", name="Let them talk").click()

    expect(play.turns).to_have_count(3)
    expect(play.turns.nth(1)).to_have_accessible_name("Father Ode")
    expect(play.turns.last).to_have_accessible_name("Marta")
    play.expect_idle()
    play.press("Undo")
    expect(play.turns).to_have_count(1)
