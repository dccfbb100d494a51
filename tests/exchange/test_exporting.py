import csv
import json
from io import StringIO

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts.models import User
from adventures.models import Card, World
from exchange.exporting import CARD_FORMATS, PERSONA_FORMATS
from exchange.writers.spreadsheets import COLUMNS
from memory.placement import Position, Role
from tests.exchange.files import bring, make_character, make_chunk, make_png, read

round_trips = settings(
    max_examples=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

WORDS = st.text("ab é語*?'\"=+-@,;|{}[/\\\n", min_size=1, max_size=8).map(str.strip).filter(bool)
LINES = WORDS.map(lambda text: " ".join(text.split()))
TURNS = st.integers(0, 9)
CARDS = st.builds(
    dict,
    title=LINES,
    text=WORDS,
    keys=st.lists(LINES, max_size=3),
    secondary_keys=st.lists(LINES, max_size=2),
    secondary_logic=st.sampled_from(Card.Logic.values),
    prompt_position=st.sampled_from(Position.values),
    prompt_role=st.sampled_from(Role.values),
    type=LINES,
    notes=WORDS,
    known_to=st.sampled_from([[], ["odile"], ["narrator", "odile"]]),
    **dict.fromkeys(("scan_depth", "scan_characters"), st.none() | st.integers(1, 9)),
    extras=st.fixed_dictionaries({"zz_plugin": WORDS}),
    **dict.fromkeys(("priority", "order"), st.integers(-9, 9)),
    **dict.fromkeys(("probability", "sticky", "cooldown", "delay", "delay_until_recursion"), TURNS),
    **dict.fromkeys(("wildcards", "phrases_inside_words", "exclude_recursion"), st.booleans()),
    **dict.fromkeys(
        ("enabled", "always_on", "case_sensitive", "match_inside_words", "fires_others"),
        st.booleans(),
    ),
)


def export_cards(home, name, maker=None):
    return CARD_FORMATS[name].write(home, maker).content


def describe(cards, fields):
    return [
        {f: getattr(card, f) for f in fields} | {"": card.extras["zz_plugin"]} for card in cards
    ]


@round_trips
@given(st.lists(CARDS, min_size=1, max_size=3))
def test_cards_come_back_the_same_from_each_format(db, written):
    with transaction.atomic():
        world = World.objects.create(slug="marsh", name="Marsh")
        cards = Card.objects.bulk_create(Card(world=world, **fields) for fields in written)
        persona = world.personas.create(slug="odile", name="Odile", archetype="ferrywoman")
        files = [
            (export_cards(world, "csv"), COLUMNS),
            (export_cards(world, "world-info"), COLUMNS),
            (PERSONA_FORMATS["v3-json"].write(persona, None).content, COLUMNS),
        ]
        transaction.set_rollback(True)
    for content, fields in files:
        assert describe(read(content).cards, fields) == describe(cards, fields)


@pytest.mark.parametrize("name", PERSONA_FORMATS)
def test_a_character_comes_back_with_its_unknown_fields(db, name):
    entry = {"keys": ["oar"], "content": "@@zz 2\nAsh.", "extensions": {"depth": 2, "zz": 1}}
    card = make_character(
        alternate_greetings=["Boo."],
        tags="river, calm",
        extensions={"risu": {"script": "run()"}},
        zz_new=[1, {"a": None}],
        character_book={"entries": [entry], "token_budget": 9},
    )
    persona = bring(make_png(make_chunk(card))).world.chat_with
    persona.description = "Sold the ferry."

    bundle = read(PERSONA_FORMATS[name].write(persona, None).content)

    [(copy, portrait)] = bundle.cast
    assert (copy.description, copy.alternate_greetings) == ("Sold the ferry.", ["Boo."])
    assert copy.extras["tags"] == ["river", "calm"]
    assert copy.extras["extensions"] == {"risu": {"script": "run()"}}
    assert copy.extras["zz_new"] == [1, {"a": None}]
    assert copy.extras["character_book"]["token_budget"] == 9
    assert bundle.cards[0].extras["content"] == entry["content"]
    assert bundle.cards[0].extras["extensions"].items() >= entry["extensions"].items()
    assert bool(portrait) == name.endswith("png")


def test_story_cards_leave_as_they_came(db):
    entry = {"keys": " cat ,dog", "value": "Pets.", "type": "x", "title": "T", "description": "N"}
    entries = [entry | {"useForCharacterCreation": True, "metadata": {"a": 1}}]
    assert json.loads(export_cards(bring(entries).world, "aidungeon")) == entries


def test_no_cell_starts_like_a_formula(db):
    world = World.objects.create(slug="marsh", name="Marsh")
    world.cards.create(title="=1+1", keys=["@a"], text="-2", notes="\t+3", extras={"=x": "=y"})
    rows = csv.reader(StringIO(export_cards(world, "csv").decode("utf-8-sig")))
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t"))]


def test_a_wildcard_becomes_a_pattern_for_sillytavern(db):
    world = World.objects.create(slug="marsh", name="Marsh")
    world.cards.create(keys=["st. ann*"], text="A saint.", wildcards=True)
    [entry] = json.loads(export_cards(world, "world-info"))["entries"].values()
    assert entry["key"] == [r"/(?<!\w)st\. ann\w*(?!\w)/i"]


def test_no_other_program_gets_a_secret_as_common_knowledge(db):
    world = World.objects.create(slug="marsh", name="Marsh")
    world.personas.create(slug="odile", name="Old Odile")
    world.cards.create(text="Open.")
    world.cards.create(text="Secret.", known_to=["odile"])
    world.cards.create(text="Off.", enabled=False)

    entries = json.loads(export_cards(world, "world-info"))["entries"].values()
    assert [(e.get("characterFilter", {}).get("names"), e["disable"]) for e in entries] == [
        (None, False),
        (["Old Odile"], False),
        (None, True),
    ]
    assert [each["value"] for each in json.loads(export_cards(world, "aidungeon"))] == ["Open."]


def test_an_export_holds_no_outdated_copy_of_a_card(db):
    entry = {"uid": 0, "key": ["oar"], "content": "An oar."}
    first = bring({"entries": {"0": entry}, "originalData": {"entries": [{"content": "STALE"}]}})
    first.world.cards.update(notes="STALE", known_to=["STALE"])
    world = bring(export_cards(first.world, "world-info")).world

    world.cards.update(notes="", known_to=[])

    assert [name for name in CARD_FORMATS if b"STALE" in export_cards(world, name)] == []


def test_a_card_added_to_an_imported_book_gets_an_id_of_its_own(db):
    entries = [{"id": n, "keys": [f"k{n}"], "content": "Lore."} for n in (1, 2, 3)]
    world = bring(make_character(character_book={"entries": entries})).world
    world.cards.create(text="New.")

    card = json.loads(PERSONA_FORMATS["v2-json"].write(world.chat_with, None).content)

    assert len({entry["id"] for entry in card["data"]["character_book"]["entries"]}) == 4


def test_a_player_exports_none_of_a_creators_secrets(db):
    hidden = {"extras": {"zz": "SECRET"}}
    world = World.objects.create(slug="marsh", name="Marsh", **hidden)
    world.cards.create(keys=["oar"], text="An oar.", notes="SECRET", **hidden)
    world.cards.create(keys=["a"], text="SECRET", known_to=["odile"])
    world.cards.create(keys=["b"], text="SECRET", enabled=False)
    persona = world.personas.create(slug="odile", name="Odile", **hidden)
    persona.goals = persona.private_knowledge = persona.gossip = persona.never_say = "SECRET"
    player = User.objects.create_user("player")

    files = [export_cards(world, name, player) for name in CARD_FORMATS]
    files.append(PERSONA_FORMATS["v3-json"].write(persona, player).content)

    assert all(b"An oar." in file and b"SECRET" not in file for file in files)
    assert export_cards(world, "csv").count(b"SECRET") == 4
