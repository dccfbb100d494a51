import base64
import json

import pytest

from tests.exchange.files import (
    PNG_HEADER_BYTES,
    encode,
    make_character,
    make_chunk,
    make_commented,
    make_picture,
    make_png,
    make_zip,
    read,
)

CARD = make_character(name="Odile 渡")


def read_persona(content, **more):
    return read(content, **more).cast[0].persona


def make_icon(uri):
    return make_character(3, assets=[{"type": "icon", "name": "main", "uri": uri, "ext": "png"}])


@pytest.mark.parametrize(
    "card",
    [
        make_character(2),
        make_character(3),
        make_character()["data"],
        make_character() | {"name": "Stale", "first_mes": "Stale"},
        {"name": "Odile", "description": "Keeps the ferry.", "firstMessage": "Fare, {{user}}?"},
        "# Mine\nname: Odile\ngreeting: Fare, {{user}}?\ncontext: |-\n  Keeps the ferry.\n",
        {
            "char_name": "Odile",
            "char_persona": "Keeps the ferry.",
            "char_greeting": "Fare, {{user}}?",
        },
    ],
)
def test_every_version_of_a_card_gives_the_same_persona(card):
    persona = read_persona(card)

    assert (persona.name, persona.description) == ("Odile", "Keeps the ferry.")
    assert persona.greeting == "Fare, {{user}}?"


@pytest.mark.parametrize(
    "card",
    [
        {"name": "No", "firstMessage": "Yes?", "exampleMessages": ["Hm.", "Ha."]},
        "name: No\ngreeting: Yes?\nscenario: null\nexample_dialogue: |-\n  Hm.\n  Ha.",
    ],
    ids=["json", "yaml"],
)
def test_other_programs_names_for_a_greeting_and_examples_are_read(card):
    persona = read_persona(card)

    assert (persona.name, persona.greeting, persona.scenario) == ("No", "Yes?", "")
    assert persona.example_lines == "Hm.\nHa."


def test_sloppy_fields_are_read_as_they_were_meant():
    card = make_character(
        name="",
        scenario=None,
        personality="Curt.\r\nKind.",
        alternate_greetings="Again?",
        character_book=None,
        tags="river, toll",
        creatorcomment="Made on a train.",
    )

    bundle = read(card, name="The Ferrywoman.PNG")

    persona = bundle.cast[0].persona
    assert (persona.name, persona.personality) == ("The Ferrywoman", "Curt.\nKind.")
    assert persona.alternate_greetings == ["Again?"]
    assert bundle.world["description"] == "Made on a train."


def test_a_trait_out_of_its_range_is_ignored_with_a_warning():
    bundle = read(make_character(extensions={"hearsay": {"discretion": "0.8", "stubbornness": 7}}))

    assert (bundle.cast[0].persona.discretion, bundle.cast[0].persona.stubbornness) == (0.8, 0.5)
    assert "stubbornness should be a number from 0 to 1" in bundle.warnings[0]


def test_scripts_and_unknown_fields_are_kept_and_named():
    extensions = {"regex_scripts": [{"findRegex": "/a/"}], "talkativeness": "0.5", "fav": True}

    bundle = read(make_character(extensions=extensions, mood_ring="blue"))

    assert set(bundle.kept) == {"mood_ring"}
    assert bundle.cast[0].persona.extras["extensions"] == extensions


@pytest.mark.parametrize("kind", ["tEXt", "zTXt", "iTXt"])
@pytest.mark.parametrize(
    "at", [PNG_HEADER_BYTES, -12, 10**6], ids=["first", "last", "past the end"]
)
def test_a_png_may_hold_its_card_in_any_chunk_anywhere(kind, at):
    [(persona, portrait)] = read(make_png(make_chunk(CARD, "Chara", kind), at=at)).cast

    assert persona.name == "Odile 渡"
    assert portrait.startswith(b"RIFF")


def test_the_v3_chunk_wins_unless_it_is_damaged():
    older = make_chunk(make_character(name="Older"))

    assert read_persona(make_png(make_chunk(CARD, "ccv3"), older)).name == "Odile 渡"

    bundle = read(make_png(older, make_chunk(b"eyJzcGVj", "ccv3")))
    assert bundle.cast[0].persona.name == "Older"
    assert "chunk ccv3" in bundle.warnings[0]


@pytest.mark.parametrize("kind", ["WEBP", "JPEG"])
@pytest.mark.parametrize(
    "comment",
    [
        json.dumps(CARD),
        b"ASCII\0\0\0" + base64.b64encode(encode(CARD)),
        b"UNICODE\0" + json.dumps(CARD).encode("utf-16-be"),
        ",".join(map(str, encode(CARD))),
    ],
    ids=["plain", "base64", "utf-16", "bytes"],
)
def test_a_card_may_be_an_exif_comment(kind, comment):
    [(persona, portrait)] = read(make_commented(kind, comment)).cast

    assert persona.name == "Odile 渡"
    assert portrait


def test_a_portrait_that_cannot_be_decoded_is_only_a_warning():
    bundle = read(make_png(make_chunk(CARD)).replace(b"IDATx", b"IDAT!"))

    assert bundle.cast[0].portrait is None
    [warning] = bundle.warnings
    assert warning.startswith("The portrait was left out. That file can't be read as a picture.")


@pytest.mark.parametrize("scheme", ["embeded", "embedded"])
@pytest.mark.parametrize("prefix", [b"", make_picture("JPEG")], ids=["alone", "after a JPEG"])
def test_a_charx_brings_its_icon(scheme, prefix):
    members = {
        "card.json": make_icon(f"{scheme}://assets/a.png"),
        "assets/a.png": make_picture("PNG"),
    }

    bundle = read(prefix + make_zip(members))

    assert (bundle.format, bundle.warnings) == ("CHARX", [])
    assert bundle.cast[0].portrait


def test_the_jpeg_before_a_charx_stands_in_for_an_icon():
    assert read(make_picture("JPEG") + make_zip({"card.json": CARD})).cast[0].portrait


@pytest.mark.parametrize(
    ("uri", "warning"),
    [
        ("embeded://assets/gone.png", "missing"),
        ("embeded://../outside.png", "missing"),
        ("https://portraits.invalid/odile.png", "fetches nothing"),
    ],
)
def test_an_icon_outside_the_archive_is_never_looked_for(uri, warning):
    bundle = read(make_zip({"card.json": make_icon(uri)}))

    assert bundle.cast[0].portrait is None
    assert warning in bundle.warnings[0]


def test_a_json_card_may_carry_its_icon_inline():
    uri = f"data:image/png;base64,{base64.b64encode(make_picture('PNG')).decode()}"

    assert read(make_icon(uri)).cast[0].portrait
