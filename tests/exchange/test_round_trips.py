"""What is exported comes back the same, field by field, from every format that holds it."""

import pytest

from adventures.models import Adventure, Card, World
from exchange.exporting import PERSONA_FORMATS, export
from memory.models import Memory
from personas.models import Grapevine, Link, Persona
from tests.exchange.files import bring
from tests.game import Game
from turns import log

PERSONA = {
    **{name: f"Her {name},\nin two lines." for name in Persona.TRAITS},
    "name": "Odile Marsh",
    "nickname": "Oddie",
    "slug": "ferry",
    "place": "the weir",
    "stubbornness": 0.85,
    "discretion": 0,
    "talkativeness": 0.9,
    "pinned": True,
    "locked": True,
    "regex_scripts": [{"id": "a1", "findRegex": "/eel/g", "placement": [2], "disabled": True}],
    "note": "She counts the fare twice.",
    "note_depth": 2,
    "note_role": "user",
    "alternate_greetings": ["Again, {{user}}?"],
}
CARD = {
    "title": "Toll",
    "text": "{{char}} skims it.",
    "type": "custom",
    "notes": "A twist.",
    "keys": ["tol*", " fee "],
    "secondary_keys": ["/eels?/i"],
    "secondary_logic": "not_any",
    "known_to": ["ferry", "narrator"],
    "enabled": False,
    "requires": {"location": "the weir"},
    "scan_depth": 3,
    "priority": -2,
    "scan_characters": 900,
    "order": 7,
    "probability": 40,
    "sticky": 1,
    "cooldown": 2,
    "delay": 3,
    "delay_until_recursion": 4,
    "prompt_position": "at_depth",
    "prompt_depth": 2,
    "prompt_role": "assistant",
    "inclusion_group": "tolls, rumors",
    "group_weight": 30,
    **dict.fromkeys(("group_override", "group_scoring"), True),
    **dict.fromkeys(("always_on", "case_sensitive", "match_inside_words", "wildcards"), True),
    **dict.fromkeys(("phrases_inside_words", "fires_others", "exclude_recursion"), True),
}
WORLD = {
    **{name: f"Its {name}." for name in ("name", "description", "opening", *World.OVERRIDABLE)},
    "watch_list": "miller",
    "hide_rumors": True,
    "clock": "real",
    "places": "the weir\nthe mill",
    "layout": "classic",
    "state": {"location": "the weir"},
}


def describe(row, fields):
    return {name: getattr(row, name) for name in fields}


def carry(home, name, *, persona="", **order):
    outcome = bring(export(home, name, persona=persona, maker=None).content, **order)
    assert (outcome.error, outcome.kept) == ("", [])
    return outcome


@pytest.fixture
def world(db):
    world = World.objects.create(slug="marsh", **WORLD)
    world.personas.create(**PERSONA)
    world.cards.create(**CARD)
    return world


@pytest.mark.parametrize(
    ("model", "written"), [(Persona, PERSONA), (Card, CARD), (World, WORLD | {"slug": ""})]
)
def test_these_tests_cover_every_field_that_a_creator_writes(model, written):
    fields = {f.name for f in model._meta.fields if f.editable and not f.is_relation}
    assert fields - {"id", "extras", "visibility"} == written.keys() - {"regex_scripts"}


@pytest.mark.parametrize("name", [*PERSONA_FORMATS, "archive"])
def test_a_persona_comes_back_with_its_secret_card(world, name):
    copy = carry(world, name, persona="" if name == "archive" else "ferry").world

    assert describe(copy.personas.get(), PERSONA) == PERSONA
    assert describe(copy.cards.get(), CARD) == CARD


def test_a_persona_gains_no_personality_or_greeting_on_the_way(world):
    world.personas.update(personality="", greeting="")

    copy = carry(world, "v3-json", persona="ferry").world.personas.get()

    assert describe(copy, PERSONA) == PERSONA | {"personality": "", "greeting": ""}


def test_a_secret_follows_its_persona_to_a_world_where_the_slug_is_taken(world):
    other = World.objects.create(slug="fens", name="Fens")
    other.personas.create(slug="ferry", name="Bram")

    carry(world, "v3-json", persona="ferry", world=other)

    assert other.personas.get(name="Odile Marsh").slug == "ferry-2"
    assert other.cards.get().known_to == ["ferry-2", "narrator"]


@pytest.mark.parametrize("name", ["world-info", "csv"])
def test_a_card_comes_back(world, name):
    assert describe(carry(world, name).world.cards.get(), CARD) == CARD


def test_an_open_card_comes_back_from_ai_dungeon_with_what_that_holds(world):
    world.cards.update(known_to=[], enabled=True, requires={})
    held = ("title", "keys", "text", "type", "notes")

    copy = carry(world, "aidungeon").world.cards.get()

    assert describe(copy, held) == {name: CARD[name] for name in held}


def test_a_world_comes_back_from_its_archive(world):
    link = {"relationship": "rivals", "leak_chance": 0.25}
    gossip = {"max_hops": 5, "pace": "turns", "turns_per_hop": 9, "crosses_players": True}
    teller, world.chat_with = world.personas.get(), world.personas.create(slug="bram", name="Bram")
    world.save()
    Link.objects.create(teller=teller, hearer=world.chat_with, **link)
    Grapevine.objects.create(world=world, **gossip)

    copy = World.objects.get(pk=carry(world, "archive").world.pk)

    assert describe(copy, WORLD) == WORLD
    assert describe(copy.gossip, gossip) == gossip
    assert describe(copy.chat_with.incoming_links.get(teller__slug="ferry"), link) == link


def describe_story(adventure):
    heard = Memory.objects.filter(valid=True).exclude(origin=Memory.Origin.GLIMPSED)
    return [
        describe(turn, ("mode", "speaker", "addressee", "text"))
        | {
            "at": turn.at.isoformat(timespec="milliseconds"),
            "character": str(turn.character),
            "is public": turn.audience == "everyone",
            "versions": sorted(
                adventure.story.turns.filter(depth=turn.depth).values_list("text", flat=True)
            ),
            "remembered by": {
                (name, audience == "everyone")
                for name, audience in heard.filter(turn=turn).values_list(
                    "mind__character__persona__name", "thread__audience"
                )
            },
        }
        for turn in log.get_path(adventure.story)
    ]


@pytest.mark.parametrize("name", ["chat", "archive"])
def test_a_story_comes_back_and_its_whisper_stays_one(game, name):
    game.do("*wave* and sit", reply="The bench creaks.")
    game.retry(reply="The bench holds.")
    game.add_npc("marta")
    game.add_npc("bram")
    game.whisper("marta", "I took the ledger.", reply="Hide that ledger.")
    game.act("story", "A bell tolls for {{user}}.", reply="Crows scatter.")
    game.forget(next(each for each in game.memories("bram") if "Crows" in each["text"]))
    original = Adventure.objects.get(pk=game.id)

    outcome = carry(original, name, owner=game.caller.user)

    assert describe_story(outcome.adventure) == describe_story(original)
    copy = Game(game.model, game.caller, outcome.world.slug, outcome.adventure.pk)
    copy.do("look around")
    assert "The bench holds." in copy.prompt
    assert "ledger" not in copy.prompt
    copy.whisper("marta", "What did I take?")
    assert "I took the ledger." in copy.prompt


def test_sillytavern_hides_a_whisper_from_its_model(game):
    game.add_npc("marta")
    game.whisper("marta", "I took the ledger.", reply="Hide that ledger.")

    chat = export(Adventure.objects.get(pk=game.id), "chat", maker=game.caller.user).content

    whispered = [line for line in chat.splitlines() if b"ledger" in line]
    assert [b'"is_system": true' in line for line in whispered] == [True, True]
