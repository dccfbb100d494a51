import pytest
from playwright.sync_api import expect

from tests.model_server import Reply

pytestmark = pytest.mark.browser


def save(play):
    play.panel.get_by_role("button", name="Save settings").click()
    expect(play.panel.get_by_text("Saved", exact=True)).to_be_visible()


def test_a_newcomer_picks_a_length_and_meets_no_numbers_to_set(play, model):
    play.open_tab("Settings")
    play.panel.get_by_label("Reply length").select_option("Long")
    save(play)

    play.take_turn("knock")

    expect(play.panel).to_contain_text("at most 4,000 tokens read and 1,580 written")
    expect(play.panel.get_by_label("Top-p")).to_be_hidden()
    expect(play.panel.get_by_label("Context, in tokens")).to_be_hidden()
    assert 1_580 in model.requests[0].body.values()


def test_a_sampler_is_saved_and_can_be_cleared(play, call_api):
    path = f"/api/v1/adventures/{play.adventure_id}/"
    play.open_tab("Settings")
    play.panel.get_by_text("Tokens and samplers").click()
    play.panel.get_by_label("Min-p").fill("0.05")
    play.panel.get_by_label("Reply, in tokens").fill("77")
    save(play)
    assert call_api("GET", path)["min_p"] == 0.05
    expect(play.panel).to_contain_text("your limit of 77 tokens applies")

    play.panel.get_by_label("Min-p").fill("")
    save(play)

    assert call_api("GET", path)["min_p"] is None


def test_a_bad_value_is_shown_even_behind_the_closed_disclosure(play):
    play.open_tab("Settings")
    play.panel.get_by_text("Tokens and samplers").click()
    play.panel.get_by_label("Top-p").fill("7")
    play.panel.get_by_text("Tokens and samplers").click()

    play.panel.get_by_role("button", name="Save settings").click()

    expect(play.panel.get_by_label("Top-p")).to_be_focused()


def test_the_settings_and_the_inspector_show_what_a_reply_cost(play, model):
    cost = "1,200 tokens read (1,000 cached) and 3 written."
    model.queue(Reply("The door opens.", input_tokens=1_200, cached_tokens=1_000))
    play.open_tab("Settings")

    play.take_turn("knock")

    expect(play.panel).to_contain_text(f"Last reply: {cost}")
    play.use_tool(play.turns.last, "Inspect")
    expect(play.panel).to_contain_text(f"Cost: {cost}")


def test_estimates_and_lowered_settings_are_marked(tab):
    def narrow_the_window(route):
        details = route.fetch().json()
        details["context_tokens"] = 1_511
        details["limits"] |= {"window_tokens": 2_048, "lowered": {"context_tokens": 9_000}}
        usage = {"input_tokens": 900, "cached_tokens": 0, "output_tokens": 30, "estimated": True}
        route.fulfill(json=details | {"last_reply_usage": usage})

    tab.page.route(f"**/api/v1/adventures/{tab.adventure_id}/", narrow_the_window)

    tab.open().open_tab("Settings")

    expect(tab.panel).to_contain_text("Last reply: an estimated 900 tokens read")
    expect(tab.panel).to_contain_text("window of 2,048 tokens: the context from 9,000 to 1,511.")
