import pytest

from adventures.authoring.drafts import find_recurring_names
from adventures.authoring.gossip_forecast import forecast
from adventures.authoring.version_history import compare_texts
from adventures.authoring.world_check import check_cards
from adventures.cards.conditions import CardSpec

DIAMOND = {"a": {"b": 0.5, "c": 0.5}, "b": {"d": 1, "a": 1}, "c": {"d": 1}, "d": {"e": 1}}


def test_a_forecast_adds_up_every_way_that_news_can_come():
    odds = forecast(DIAMOND, "a", max_hops=2)

    assert odds.keys() == {"b", "c", "d"}
    assert odds["b"] == (pytest.approx(0.5, abs=0.03), 1)
    assert odds["d"] == (pytest.approx(0.75, abs=0.03), 2)


def test_a_promise_holds_back_only_the_one_who_made_it():
    odds = forecast({"a": {"b": 1}, "b": {"c": 1}}, "a", max_hops=3, restraint=0.8)

    assert odds["b"].chance == odds["c"].chance == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("card", "kinds"),
    [
        ({}, []),
        ({"keys": (), "always_on": True}, []),
        ({"keys": ("the",), "secondary_keys": ("moon",)}, []),
        ({"keys": ()}, ["never_fires"]),
        ({"keys": ("/(/",)}, ["never_fires"]),
        ({"probability": 0}, ["never_fires"]),
        ({"secondary_keys": ("lamp",), "secondary_logic": "not_any"}, ["never_fires"]),
        ({"delay_until_recursion": 1}, ["never_fires"]),
        ({"keys": ("lamp", "you")}, ["fires_on_everything"]),
        ({"keys": ("/./",)}, ["fires_on_everything"]),
        ({"keys": ("an",), "match_inside_words": True}, ["fires_on_everything"]),
        ({"text": "the  WELL is dry."}, ["duplicate"]),
        ({"title": "well", "keys": ("Well",)}, ["duplicate"]),
        ({"text": "word " * 200}, ["too_long"]),
    ],
)
def test_the_check_names_what_is_wrong_with_a_card(card, kinds):
    sound = CardSpec(1, "Well", "The well is dry.", ("well",))
    tried = CardSpec(**{"id": 2, "title": "Lamp", "text": "It is lit.", "keys": ("lamp",)} | card)

    findings = list(check_cards([sound, tried], room_tokens=100))

    assert [(each.card, each.kind) for each in findings] == [(2, kind) for kind in kinds]


def test_a_name_recurs_if_it_is_proper_frequent_and_has_no_card():
    texts = ["Suddenly you see Old Tam and Marta near the Salt Gate."] * 3 + ["You ask for Ned."]

    assert find_recurring_names(texts, ["Marta Voss"]) == ["Old Tam", "Salt Gate"]


def test_a_diff_marks_only_the_words_that_changed():
    assert compare_texts("A red door.", "A green door.") == [
        ("same", "A "),
        ("removed", "red "),
        ("added", "green "),
        ("same", "door."),
    ]
