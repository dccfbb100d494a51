"""Where imported lore and a character's note go in a prompt, and which card of a group does."""

from collections import Counter
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from adventures.cards.activation import Line
from adventures.cards.cache import convert_card
from adventures.cards.triggers import Deck
from adventures.models import Card
from exchange.archives import writing
from exchange.exporting import export
from exchange.writers.lorebooks import write_world_entry
from personas.models import Persona
from tests.exchange.files import bring, make_character, read
from tests.game import Caller, Game

CARD_OPTIONS = (
    *("prompt_position", "prompt_depth", "prompt_role"),
    *("inclusion_group", "group_override", "group_weight", "group_scoring"),
)
NOTE_OPTIONS = ("note", "note_depth", "note_role")


def entry(content, *keys, order=100, **options):
    fields = {"keys": list(keys), "constant": not keys, "insertion_order": order}
    return fields | {"comment": content, "content": content, "extensions": options}


ENTRIES = [
    entry("Fen-late", position=0, order=9),
    entry("Fen-early", position=0, order=1),
    entry("Weir", position=1),
    entry("Reed", position=5),
    entry("Sedge", position=6),
    entry("Heron", position=2),
    entry("Coot", "eels", position=2, order=1),
    entry("Otter", position=3),
    entry("Pike", "eels", position=0),
    entry("Tench", "eels", position=4, depth=3, role=2),
    entry("Roach", position=4, depth=1, role=1, group="fish", group_override=True),
    entry("Perch", position=4, depth=0, role=2, group_weight=7, use_group_scoring=True),
    entry("Bream", position=4, depth=999),
    entry("@@depth 2\n@@role user\nCarp"),
    entry("@@position after_desc\n@@depth 2\nDace", position=0),
]
ODILE = make_character(
    mes_example="Mind the rope.",
    post_history_instructions="Never smile.",
    extensions={"depth_prompt": {"prompt": "{{char}} hums.", "depth": 3, "role": "system"}},
    character_book={"entries": ENTRIES},
)


def start(model, **settings):
    caller = Caller()
    outcome = bring(ODILE, owner=caller.user)
    assert outcome.kept == []
    body = {"world": outcome.world.slug, "answers": {"What is your name?": "Ana"}}
    game = Game(model, caller, body["world"], caller.ask("POST", "/api/v1/adventures/", body)["id"])
    game.configure(authors_note="Keep it damp.", **settings)
    return game


def list_in_order(text, words):
    assert [word for word in words if text.count(word) != 1] == []
    return sorted(words, key=text.index)


@pytest.mark.parametrize("layout", ["classic", "cached"])
def test_a_cards_texts_go_where_its_author_put_them(transactional_db, model, layout):
    game = start(model, layout=layout)
    game.chat("odile", "First.", reply="Aye.")
    game.chat("odile", "Second.", reply="Nay.")
    reply = game.chat("odile", "Any eels?")

    # A card that comes and goes would spoil the start of a cached prompt.
    early, late = (["Pike"], []) if layout == "classic" else ([], ["Pike"])
    expected = [
        *("Fen-early", "Fen-late", *early, "Keeps the ferry", "Weir", "Dace", "Reed"),
        *("Mind the rope", "Sedge", "[Bream]", "First.", "Aye.", "Tench", "[Odile hums.]"),
        *("Second.", "Carp", "Nay.", *late, "Coot", "Heron", "Keep it damp", "Otter", "Roach"),
        *("Any eels?", "Perch", "Never smile"),
    ]
    assert list_in_order(game.prompt, expected) == expected
    parts = model.requests[-1].parts
    own = [part.text for part in parts if part.role == "assistant"]
    assert own[1:] == ["Aye.", "Tench", "Nay."]
    assert [part.text for part in parts if part.cache] == ([] if early else ["Aye."])
    titles = [section["title"] for section in game.inspect(reply)["sections"]]
    assert {"Character's note at depth 3", "Lore before the character"} <= set(titles)


def test_an_imported_world_begins_in_a_layout_that_puts_its_cards_in_place(transactional_db, model):
    game = start(model)
    game.chat("odile", "Any eels?")
    assert list_in_order(game.prompt, ["Keeps the ferry", "Pike"]) == ["Pike", "Keeps the ferry"]

    steady = make_character(name="Bo", character_book={"entries": [entry("Weir", position=1)]})
    world = bring(steady).world
    assert world.layout == "cached"
    [warning] = bring({"entries": [entry("Pike", "eels", position=0)]}, world=world).warnings
    assert "Cached prompt layout sends them after it" in warning


def test_the_narrator_gets_placed_cards_within_the_budget(transactional_db, model):
    game = Game.start(model, plot_essentials="The mill burned.")
    game.configure(layout="classic", context_tokens=1_000)
    game.add_card(["gate"], "Rust.", prompt_position="before_character")
    rooks = game.add_card(["gate"], "Rooks.", prompt_position="at_depth", prompt_depth=2)
    game.add_card(["gate"], "Crows.", world=None, adventure=game.id, replaces=rooks["id"])
    game.add_card(["gate"], "Too long. " * 600, prompt_position="at_depth")
    game.do("knock", reply="Silence.")

    context = game.inspect(game.do("push the gate"))

    expected = [
        "Rust.",
        "The mill burned.",
        "Recent Story:",
        "knock",
        "[Crows.]",
        "Silence",
        "push",
    ]
    assert list_in_order(game.prompt, expected) == expected
    assert context["total_tokens"] <= context["budget_tokens"]
    assert [each["why"] for each in context["dropped"]] == ['no room (key "gate")']


def test_each_scenes_greeting_is_formatted_and_no_other_turn(transactional_db, model):
    game = Game.start(model)
    game.add_npc("odile", greeting="<b>Fare?</b><!-- Wary. -->")
    game.call("npcs/odile/greet")
    chat = game.chat("odile", "<b>No.</b>", reply="<b>Swim.</b>", player_id=None)["conversation"]
    game.call("npcs/odile/scenes")

    turns = game.caller.list(f"{game.resource}turns/?conversation={chat}")

    formatted = "<p><b>Fare?</b></p>\n"
    assert [turn["html"] for turn in turns if turn["text"]].count(None) == 2
    assert [turn["html"] for turn in turns if "Fare" in turn["text"]] == [formatted] * 2


def make_deck(*entries):
    return Deck(map(convert_card, read({"entries": list(entries)}).cards))


def fire(deck, *texts, seed=0):
    lines = [Line(text, seed, is_reply=n % 2 == 1) for n, text in enumerate(texts)]
    return [firing.card.title for firing in deck.fire(lines).fired]


def test_one_card_of_a_group_fires_by_its_weight():
    weights = {"Rain": 75, "Sun": 25, "Snow": 0}
    deck = make_deck(*(entry(name, group="sky", group_weight=n) for name, n in weights.items()))

    won = Counter(" ".join(fire(deck, "Look up.", seed=seed)) for seed in range(400))

    assert won.keys() == {"Rain", "Sun"}
    assert 270 < won["Rain"] < 330
    assert (
        deck.fire([Line("Look up.")]).withheld[-1].why == 'gave way in the group "sky" (always on)'
    )


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (entry("A", "oar", group_override=True, order=1), entry("B", "oar", order=9)),
        (entry("A", "oar", group_override=True, order=101), entry("B", "oar", group_override=True)),
        (entry("A", "oar", "boat"), entry("B", "oar", use_group_scoring=True, group_override=True)),
        (entry("A", "mast", sticky=9, scan_depth=1), entry("B", "oar", group_override=True)),
        (entry("A", "oar", exclude_recursion=False), entry("B", "A", group_override=True)),
    ],
    ids=["override", "order", "scoring", "sticky", "fired first"],
)
def test_what_settles_a_group_without_chance(winner, loser):
    winner["extensions"]["group"], loser["extensions"]["group"] = "deck", "hold, deck"
    deck = make_deck(loser, winner)

    for seed in range(10):
        assert fire(deck, "The mast.", "It creaks.", "An oar in the boat.", seed=seed) == ["A"]


def test_retry_and_fork_get_the_same_chances(transactional_db, model):
    game = Game.start(model)
    for number in range(12):
        own = {"world": None, "adventure": game.id}
        game.add_card(["gate"], f"Omen {number}.", probability=50, **own)
        game.add_card(["gate"], f"Sky {number}.", inclusion_group=f"sky {number % 4}")
    lore = game.read_section(game.do("push the gate"), "lore")
    fork = game.fork()

    assert lore.count("Sky") == 4
    assert game.read_section(game.retry(), "lore") == lore
    assert fork.read_section(fork.retry(), "lore") == lore


def test_what_does_nothing_is_reported_and_exported_as_it_came():
    outlet = {"uid": 0, "content": "@@position pt_map\n@@role user\nMap.", "position": 7}
    bundle = read({"entries": {"0": outlet | {"outletName": "map", "vectorized": True}}})

    assert sorted(bundle.kept) == ["@@position", "outletName", "position", "vectorized"]
    again = write_world_entry(bundle.cards[0], 0)
    assert (again["content"], again["position"], again["role"]) == ("@@position pt_map\nMap.", 7, 1)


def test_an_entry_with_two_orders_has_the_one_that_sillytavern_reads():
    entries = {"0": {"uid": 0, "content": "Eels.", "order": 10, "insertion_order": 3}}
    card = make_character(character_book={"entries": entries}, extensions={"world": "Fens"})

    assert read({"entries": entries}).cards[0].order == 10
    assert (read(card).cards[0].order, read(card).kept) == (3, {})


def list_options(world):
    cards = world.cards.order_by("pk").values_list(*CARD_OPTIONS)
    return [*cards, *world.personas.values_list(*NOTE_OPTIONS)]


def test_options_that_an_earlier_release_only_kept_start_to_act(db, monkeypatch):
    world = bring(ODILE).world
    bring("title,content,group,position\nBo,A smith.,Guild,4", "cast.csv", world=world)
    imported = list_options(world)
    for model, names in ((Card, CARD_OPTIONS), (Persona, NOTE_OPTIONS)):
        model.objects.update(**{name: model._meta.get_field(name).get_default() for name in names})
    get_fields, new = writing.get_fields, {*CARD_OPTIONS, *NOTE_OPTIONS}
    monkeypatch.setattr(
        writing,
        "get_fields",
        lambda model: {n: f for n, f in get_fields(model).items() if n not in new},
    )
    old_archive = export(world, "archive", maker=None).content

    migration = import_module("adventures.migrations.0016_act_on_kept_options")
    migration.act_on_kept_options(apps, SimpleNamespace(connection=connection))

    assert list_options(world) == imported
    assert list_options(bring(old_archive).world) == imported
