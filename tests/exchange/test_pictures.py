"""Sprites and backdrops, from each kind of file and out again."""

import base64
import struct
import zlib
from io import BytesIO

import pytest
from PIL import Image

from adventures.authoring.duplication import duplicate_world
from exchange.archives.writing import write_archive
from exchange.writers.character_cards import write_json, write_png
from personas.models import Sprite
from tests.exchange import files

PICTURE = files.make_picture("PNG")
NAMES = [("emotion", "Joy"), ("emotion", "neutral"), ("background", "main")]


def make_card(uri, *more):
    assets = [{"type": kind, "name": name, "uri": uri, "ext": "png"} for kind, name in NAMES]
    return files.make_character(3, assets=[*more, *assets])


def make_data_uri(picture):
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"


def make_huge_png():
    """Its header claims 36 megapixels. Decoding it would fail, with another message."""
    header = b"IHDR" + struct.pack(">II", 6_000, 6_000) + PICTURE[24:29]
    return PICTURE[:12] + header + struct.pack(">I", zlib.crc32(header)) + PICTURE[33:]


def list_pictures(world):
    emotes = Sprite.objects.filter(persona__world=world).values_list("emote", flat=True)
    return sorted(emotes), [each.place for each in world.backdrops.all()]


@pytest.mark.parametrize(
    "content",
    [
        make_card(make_data_uri(PICTURE)),
        files.make_zip({"card.json": make_card("embeded://assets/a.png"), "assets/a.png": PICTURE}),
        files.make_png(
            files.make_chunk(make_card("__asset:0"), "ccv3"),
            files.make_chunk(base64.b64encode(PICTURE), "chara-ext-asset_:0"),
        ),
    ],
    ids=["data", "charx", "png"],
)
def test_a_cards_assets_become_sprites_and_backdrops(content):
    bundle = files.read(content)

    assert (list(bundle.sprites), list(bundle.backdrops)) == (["joy", "neutral"], [""])
    assert Image.open(BytesIO(bundle.sprites["joy"])).size == (8, 12)
    assert bundle.cast[0].persona.extras["assets"] == bundle.warnings == []


def test_pictures_that_are_too_large_or_elsewhere_are_named_and_the_rest_come_in():
    huge = {"type": "emotion", "name": "fear", "uri": make_data_uri(make_huge_png())}
    remote = {"type": "background", "name": "Ferry", "uri": "https://pictures.invalid/a.png"}

    bundle = files.read(make_card(make_data_uri(PICTURE), huge, remote))

    assert list(bundle.sprites) == ["joy", "neutral"]
    assert bundle.warnings == [
        "The sprite “fear” was left out. That picture is too large. "
        "A sprite is a PNG, JPEG, WebP or GIF of up to 50 MB and 25 megapixels.",
        "The backdrop “Ferry” was left out. It is on the web, and Hearsay fetches nothing.",
    ]


def test_pictures_travel_in_cards_archives_and_copies(stranger):
    world = files.bring(make_card(make_data_uri(PICTURE))).world
    archive = BytesIO()
    write_archive(archive, world, maker=None)
    cards = [write(world.chat_with, None, version=3).content for write in (write_png, write_json)]

    copies = [files.bring(each, repeat="copy").world for each in (*cards, archive.getvalue())]

    for each in (world, *copies, duplicate_world(world, owner=stranger.user)):
        assert list_pictures(each) == (["joy", "neutral"], [""])
        assert each.chat_with.portrait.image


def test_a_sprite_folder_goes_to_the_character_that_it_is_named_for(stranger):
    names = ("joy.png", "joy-2.png", "Anger.wide.PNG", "odile-calm.webp")
    folder = {f"characters/odile/{name}": PICTURE for name in names}
    collection = files.make_zip(folder | {"characters/Odile.json": files.make_character()})

    assert "no persona is called “odile”" in files.bring(files.make_zip(folder)).error
    assert files.bring_all(collection, dry_run=True)[1].sprites == 3
    card, sprites = files.bring_all(collection)

    assert list_pictures(card.world) == (["anger", "joy", "odile-calm"], [])
    assert sprites.warnings == ["Each emote keeps one picture, which leaves out 1."]
    # Nobody else's import reaches this persona.
    assert files.bring(files.make_zip(folder), owner=stranger.user).error


def test_only_a_picture_with_no_card_is_a_sprite(db):
    names = ["Shy Librarian", "Cold Duke", "Angry Boss"]
    cards = {
        f"{name}.png": files.make_png(files.make_chunk(files.make_character(name=name)))
        for name in names
    }
    emotes = ["anger", "fear", "joy", "sleepy"]
    folder = {f"Cold Duke/{emote}.png": PICTURE for emote in emotes}

    *imported, sprites = files.bring_all(files.make_zip(cards | folder))

    assert [each.personas for each in imported] == [[name] for name in names]
    assert list_pictures(sprites.world) == (emotes, [])


def test_an_update_names_what_it_loses(db, monkeypatch):
    def make(emote, find):
        asset = {"type": "emotion", "name": emote, "uri": make_data_uri(PICTURE)}
        scripts = [{"findRegex": find, "placement": [2]}]
        return files.make_character(3, assets=[asset], extensions={"regex_scripts": scripts})

    monkeypatch.setattr("personas.sprites.SPRITES_LIMIT", 1)
    files.bring(make("joy", "a"))

    warnings = files.bring(make("fear", "b"), repeat="update").warnings

    assert "Updating replaces the regex scripts of “Odile” for good." in warnings
    assert any(each.endswith("The rest were left out.") for each in warnings)
