import tomllib
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adventures.cards.activation import Line
from adventures.cards.conditions import DEFAULT_SCAN_DEPTH, CardSpec
from adventures.cards.triggers import Deck
from tests.prose.strategies import seeded


def card(key, text="", **options):
    return CardSpec(id=0, title=key.title(), text=text, keys=(key,), **options)


def fire(cards, *recent):
    return [firing.card.title for firing in Deck(cards).fire(list(map(Line, recent))).fired]


def test_each_firing_says_why():
    deck = Deck(
        [
            card("abbey"),
            card("ode", "He left the abbey.", fires_others=True),
            card("weather", always_on=True),
            card("cat"),
            card(""),
        ]
    )
    assert [firing.why for firing in deck.fire([Line("You scatter crumbs for Ode.")]).fired] == [
        "always on",
        'key "ode"',
        'key "abbey" in the card "Ode"',
    ]


def test_a_card_looks_back_only_as_far_as_its_scan_depth():
    cards = [card("near", scan_depth=1), card("usual"), card("far", scan_depth=20)]
    assert fire(cards, "near usual far", "Wait.") == ["Far", "Usual"]
    assert fire(cards, "near usual far", *["Wait."] * DEFAULT_SCAN_DEPTH) == ["Far"]
    assert Deck(cards).max_scan_depth == 20


@pytest.mark.parametrize(
    ("logic", "with_none_one_both"),
    [
        ("any", [False, True, True]),
        ("all", [False, False, True]),
        ("not_any", [True, False, False]),
        ("not_all", [True, True, False]),
    ],
)
def test_secondary_keys_are_needed_or_excluded(logic, with_none_one_both):
    cards = [card("crypt", secondary_keys=("night", "rain", " "), secondary_logic=logic)]
    scenes = ["noon", "night", "night rain"]
    assert [bool(fire(cards, scene, "crypt")) for scene in scenes] == with_none_one_both


def test_a_secondary_key_counts_only_within_the_scan_depth():
    cards = [card("crypt", secondary_keys=("night",), scan_depth=1), card("other")]
    assert fire(cards, "night", "crypt") == []


def test_cards_come_in_the_order_they_are_worth_keeping():
    cards = [
        card("chained"),
        card("old", "chained", fires_others=True),
        card("new"),
        card("urgent", priority=5),
        card("constant", always_on=True, priority=-1),
    ]
    order = ["Constant", "Urgent", "New", "Old", "Chained"]
    assert fire(cards, "urgent old new", "new") == order


def test_only_a_card_that_fires_others_does():
    assert fire([card("ode", "abbey"), card("abbey")], "ode") == ["Ode"]


def test_a_long_ring_of_cards_fires_each_once():
    cards = [card(f"k{n}", f"k{(n + 1) % 2000}", fires_others=True) for n in range(2000)]
    assert fire(cards, "k0") == [each.title for each in cards]


def test_the_sample_world_keeps_one_clue_for_the_night():
    world = tomllib.loads(
        (files("adventures") / "samples/the-late-mr-pell.toml").read_text("utf-8")
    )
    common = [fields for fields in world["cards"] if not {"known_to", "requires"} & fields.keys()]
    cards = [CardSpec(id=number, **fields) for number, fields in enumerate(common)]

    assert "The wreck of the Marigold" in fire(cards, world["opening"])
    assert "The chapel after dark" not in fire(cards, "You visit the chapel.")
    assert "The chapel after dark" in fire(cards, "Night falls.", "You visit the chapel.")


@seeded
@given(st.dictionaries(st.integers(0, 7), st.sets(st.integers(0, 7))))
def test_exactly_the_reachable_cards_fire(links):
    cards = [
        card(f"k{n}", " ".join(f"k{target}" for target in links.get(n, ())), fires_others=True)
        for n in range(8)
    ]
    reached = {0}
    for _ in cards:
        reached = reached.union(*(links.get(n, ()) for n in reached))
    assert sorted(fire(cards, "k0")) == [f"K{n}" for n in sorted(reached)]
