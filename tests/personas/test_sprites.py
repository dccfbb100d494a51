from base64 import b64encode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from adventures.models import World
from personas import sprites
from personas.emotes import FAMILIES, choose_sprite
from personas.models import Persona, Sprite
from tests.exchange.files import make_picture, make_zip

LABELS = [label for family in FAMILIES for label in family]
PICTURE = make_picture("PNG")
IMAGE = b64encode(PICTURE).decode()


@pytest.mark.parametrize(
    ("emote", "drawn", "shown"),
    [
        ("amused", LABELS, "amusement"),
        ("wary", LABELS, "nervousness"),
        ("quietly furious", LABELS, "anger"),
        ("embarrassed", LABELS, "embarrassment"),
        ("sad", LABELS, "sadness"),
        ("peckish", LABELS, "neutral"),
        ("wary", ["wary", "nervousness"], "wary"),
        ("furious", ["angry", "happy"], "angry"),
        ("grateful", ["joy", "neutral"], "joy"),
        ("sad", ["joy"], None),
    ],
)
def test_an_emote_gets_the_nearest_sprite(emote, drawn, shown):
    assert choose_sprite(emote, drawn) == shown


def test_each_of_sillytaverns_labels_can_be_reached_by_another_word():
    emotes = [words.split()[0] for family in FAMILIES for words in family.values()]

    assert [choose_sprite(emote, LABELS) for emote in emotes] == LABELS
    assert len(LABELS) == 28


def test_a_replys_sprite_follows_its_emote_and_only_players_get_it(inn, client, stranger):
    route = f"/api/v1/worlds/{inn.world}/personas/marta/sprites/"
    for emote in ("Joy", "anger"):
        paths = inn.caller.ask("PUT", route, {"emote": emote, "image": IMAGE})["paths"]

    inn.whisper("marta", "Hello.", reply="Welcome! [emote: delighted]")
    assert [turn["sprite"] for turn in inn.turns[-2:]] == [None, paths["joy"]]
    inn.retry("Get out. [emote: furious]")
    assert inn.turns[-1]["sprite"] == paths["anger"]

    client.force_login(stranger.user)
    assert client.get(paths["anger"]).status_code == 404
    client.force_login(inn.caller.user)
    assert "private" in client.get(paths["anger"])["Cache-Control"]
    assert inn.caller.send("DELETE", f"{route}?emote=anger").status_code == 204
    assert inn.turns[-1]["sprite"] is None


def test_a_place_has_its_own_backdrop_or_the_worlds(start_game, client, stranger):
    game = start_game(places="The Inn\nThe Quay", state={"location": "the inn"})
    route = f"/api/v1/worlds/{game.world}/backdrops/"

    for place in ("", "inn"):
        paths = game.caller.ask("PUT", route, {"place": place, "image": IMAGE})["paths"]
        assert game.caller.ask("GET", f"{game.resource}scene/")["backdrop"] == paths[place]

    client.force_login(stranger.user)
    assert client.get(paths["inn"]).status_code == 404
    assert game.caller.send("PUT", route, {"image": "bm8="}).status_code == 400


def test_a_fork_keeps_its_pictures_when_the_original_is_deleted(game, client):
    game.add_npc("mei")
    sprites.set_sprites(Persona.objects.get(slug="mei"), {"joy": PICTURE})
    game.caller.ask("PUT", f"/api/v1/worlds/{game.world}/backdrops/", {"image": IMAGE})
    game.whisper("mei", "Hello.", reply="Welcome! [emote: joy]")
    # A fork shares a world's personas, and copies only an adventure's own.
    Persona.objects.filter(slug="mei").update(world=None, adventure=game.id)

    fork = game.fork()
    game.caller.ask("DELETE", game.resource)
    game.run_upkeep()

    client.force_login(game.caller.user)
    assert client.get(fork.turns[-1]["sprite"]).content == PICTURE
    backdrop = game.caller.ask("GET", f"{fork.resource}scene/")["backdrop"]
    assert client.get(backdrop).status_code == 200
    assert Sprite.objects.count() == 1


def test_the_studio_takes_files_and_zips_and_names_what_it_leaves_out(inn, client):
    client.force_login(inn.caller.user)
    marta, world = Persona.objects.get(slug="marta"), World.objects.get(slug=inn.world)
    page = reverse("admin:personas_persona_change", args=[marta.pk])
    uploads = {"wary.png": PICTURE, "fear.png": b"no", "more.zip": make_zip({"a/joy.png": PICTURE})}
    files = [SimpleUploadedFile(*each) for each in uploads.items()]

    saved = client.post(page, {"locked": "on", "sprite_files": files}, follow=True)
    assert "The sprite “fear.png” was left out." in saved.text
    client.post(page, {"locked": "on", "remove_pictures": marta.sprites.get(emote="joy").pk})
    assert [sprite.emote for sprite in marta.sprites.all()] == ["wary"]

    backdrop = {"backdrop": SimpleUploadedFile("a.png", PICTURE), "backdrop_place": "The Inn"}
    page = reverse("admin:adventures_world_change", args=[world.pk])
    assert "Remove The Inn" in client.post(page, {"name": "Inn", **backdrop}, follow=True).text
