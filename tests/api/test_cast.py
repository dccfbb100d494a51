"""The scene, newcomers and a world's cast, through `/api/v1/`."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adventures import newcomers
from adventures.samples import install
from personas.models import Persona
from tests.game import Caller, Game


def read_scene(game):
    return game.caller.ask("GET", f"{game.resource}scene/")


def add_newcomer(game, **body):
    return game.caller.send("POST", f"{game.resource}characters/", body)


def count_queries(game, path):
    game.caller.ask("GET", path)
    with CaptureQueriesContext(connection) as queries:
        game.caller.ask("GET", path)
    return len(queries)


@pytest.fixture
def sample(transactional_db, model):
    install.install_sample_world()
    caller, world = Caller(), "the-late-mr-pell"
    started = caller.ask("POST", "/api/v1/adventures/", {"world": world})
    return Game(model, caller, world, started["id"])


def test_the_scene_tells_who_is_here_and_how_they_feel_about_the_caller(inn):
    inn.add_npc("marta", private_knowledge="The ledger is forged.")
    inn.caller.ask("PATCH", inn.url + "npcs/marta", {"mood": "merry", "trust": 0.8})
    inn.caller.ask("PATCH", inn.url + "npcs/ode", {"mood": "sour", "trust": -1, "player_id": "bo"})

    scene = read_scene(inn)

    assert (scene["place"], scene["places"]) == ("the inn", ["the inn", "the bakery"])
    marta, ode, bram = scene["cast"]
    assert (marta["here"], marta["mood"], marta["trust"]) == (True, "merry", "trusts you")
    assert (ode["mood"], ode["trust"]) == (bram["mood"], bram["trust"])
    assert not bram["here"]
    assert "ledger" not in str(scene)


def test_lists_take_no_more_queries_as_the_cast_grows(inn):
    world = f"/api/v1/worlds/{inn.world}/"
    paths = [f"{inn.resource}scene/", *(f"{world}{x}/" for x in ("personas", "links", "breaches"))]

    def grow_and_count(*names):
        for name in names:
            inn.add_npc(name, never_say="turnip")
            inn.link(name, "marta")
            inn.chat(name, "Thank you!", reply="A turnip.", player_id=None)
        return [count_queries(inn, path) for path in paths]

    assert grow_and_count("ann") == grow_and_count("bea", "cy", "di")
    assert [len(inn.caller.list(path)) for path in paths[1:]] == [7, 4, 4]


def test_a_stranger_reaches_neither_the_scene_nor_a_published_worlds_secrets(start_game, stranger):
    game = start_game(visibility="published")
    game.add_npc("marta")
    parts = ("scene/", "characters/suggestion/?name=Tam", "characters/marta/growth/")
    secrets = ("personas/", "personas/marta/", "links/", "breaches/")
    paths = [game.resource + part for part in parts]

    for path in paths + [f"/api/v1/worlds/{game.world}/{part}" for part in secrets]:
        assert game.caller.send("GET", path).status_code == 200, path
        assert stranger.send("GET", path).status_code == 404, path
    assert stranger.send("POST", f"{game.resource}characters/", {"name": "Tam"}).status_code == 404


def test_a_description_is_suggested_from_public_narration_alone(inn):
    inn.do("look", reply="Tam mends a net. Tamsin sleeps.")
    inn.whisper("marta", "Tam is a spy.", reply="Tam owes me money.")
    inn.chat("ode", "Tam is my brother.", reply="Tam never prays.", player_id=None)
    inn.do("wait", reply="Tam dies.")
    inn.undo()

    suggestion = inn.caller.ask("GET", f"{inn.resource}characters/suggestion/?name=Tam")

    assert suggestion["description"] == "Tam mends a net."


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Old Tam", "old-tam"),
        ("Marta 🦊", "marta-2"),
        ("李白", "李白"),
        ("सीता", "सत"),
        ("🦊", "someone"),
    ],
)
def test_a_newcomer_of_any_name_joins_the_scene_and_answers(inn, name, slug):
    assert add_newcomer(inn, name=name).json()["slug"] == slug

    newcomer = read_scene(inn)["cast"][-1]
    assert (newcomer["place"], newcomer["here"], newcomer["locked"]) == ("the inn", True, False)
    assert inn.chat(slug, "Hello.")["speaker"] == name
    assert read_scene(inn.fork())["cast"][-1]["name"] == name


@pytest.mark.parametrize(
    "body",
    [
        *({"name": name} for name in (" ", "\u200b", "MARTA", "Narrator", "x" * 61, None)),
        {"name": "Tam", "description": "x" * 601},
        {"name": "Tam", "locked": True},
        {"name": "Marta!"},
    ],
)
def test_a_bad_newcomer_is_refused(inn, body):
    assert add_newcomer(inn, **body).status_code == 400
    assert len(read_scene(inn)["cast"]) == 3


def test_a_newcomer_makes_way_for_a_later_persona_and_keeps_its_mind(inn):
    add_newcomer(inn, name="Tam")
    inn.chat("tam", "I took the ledger.")

    inn.add_npc("tam", name="Tam the Elder")

    assert inn.chat("tam", "Hello.")["speaker"] == "Tam the Elder"
    assert not inn.knows("tam", "ledger")
    assert inn.knows("tam-2", "ledger")


def test_a_newcomer_cannot_be_named_into_a_hidden_card(inn):
    inn.add_npc("pell")
    inn.add_card(["crypt"], "The gold is in the crypt.", known_to=["pell"])
    Persona.objects.filter(slug="pell").delete()

    inn.chat(add_newcomer(inn, name="Pell").json()["slug"], "What is in the crypt?")

    assert "gold" not in inn.prompt


def test_only_the_creator_can_have_a_secret_recalled(game, stranger):
    def recall(game):
        game.run_upkeep()
        return game.call("npcs/marta/recall", player_id="ana", query="crypt")["memories"]

    game.add_npc("marta", gossip="Pell hides in the crypt.")
    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"visibility": "published"})
    started = stranger.ask("POST", "/api/v1/adventures/", {"world": game.world})
    guest = Game(game.model, stranger, game.world, started["id"])

    assert "Pell" in str(recall(game))
    assert "Pell" not in str(recall(guest))


def test_a_whisper_and_its_reply_are_marked_private(inn):
    inn.whisper("marta", "I took the ledger.")
    inn.act("say", "Good evening.", to="marta")

    assert [turn["private"] for turn in inn.turns] == [False, True, True, False, False]


def test_an_adventure_has_room_for_only_so_many_newcomers(inn, monkeypatch):
    monkeypatch.setattr(newcomers, "MOST_NEWCOMERS", 1)

    assert [add_newcomer(inn, name=name).status_code for name in ("Tam", "Una")] == [201, 409]


def test_the_sample_starts_at_one_of_its_places_with_a_locked_and_pictured_cast(sample):
    scene = read_scene(sample)

    assert scene["place"] == scene["places"][0]
    assert len(scene["places"]) == len(scene["cast"]) == 6
    assert [each["slug"] for each in scene["cast"] if each["here"]] == ["marta", "ode"]
    assert all(each["locked"] and each["portrait"] for each in scene["cast"])


def test_every_prompt_of_the_sample_fits_the_smallest_context(sample):
    sample.configure(context_tokens=1_000)

    for each in read_scene(sample)["cast"]:
        sample.do("walk on", place=each["place"])
        assert "Never show Pell's body" in sample.prompt
        assert "laudanum" not in sample.prompt
        reply = sample.act("say", "What do you know of Pell and the wreck?", to=each["slug"])
        assert reply["npc"] == each["slug"]
        assert sample.inspect(reply)["total_tokens"] <= 1_000
        assert "Never show Pell's body" not in sample.prompt
