import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adventures.models import World
from exchange import limits
from exchange.field_limits import fit_bundle
from exchange.limits import BadFile
from tests.exchange.files import (
    bring,
    bring_all,
    encode,
    make_character,
    make_chunk,
    make_commented,
    make_picture,
    make_png,
    make_story_cards,
    make_zip,
    read,
)

CARD = make_character(character_book={"entries": [{"keys": ["eel"], "content": "Eels run."}]})
PNG = make_png(make_chunk(CARD))
CHARX = make_zip({"card.json": CARD})
WEBP = make_commented("WEBP", json.dumps(CARD))

REFUSALS = {
    "The file is empty": b"",
    "holds no character card": make_picture("PNG"),
    "picture holds no character card": make_commented("JPEG", "Taken at the weir"),
    r"cut off in the middle of its card \(byte 200\)": PNG[:200],
    "cut off before any card": PNG[:50],
    "WebP picture is cut off": WEBP[:-20],
    "ZIP archive is cut off": CHARX[:-30],
    "after the JPEG is cut off": make_picture("JPEG") + CHARX[:-30],
    r"cut off before its end \(card.json line 1": make_zip({"card.json": '{"spec": '}),
    r"cut off before its end \(line 4": encode(CARD)[:58],
    r"JSON is damaged.*line 2, column 8": '{"a": 1,\n"name" "Odile"}',
    "Risu's sealed format": make_png(make_chunk(b"rcc||rccv1||abc")),
    "in no format that Hearsay knows": bytes(range(256)),
    r"JSON is damaged.*line 1, column 1": "// My card\n{}",
    r"YAML is damaged.*line 2": "name: Odile\ngreeting: Fare: one eel",
    "YAML has an alias": "name: &a [x, x]\ngreeting: [*a, *a]",
    "YAML is damaged, or nested too deep": "name: Odile\ngreeting:\n" + "- " * 2_000,
    "YAML is larger than the limit of 1 MB": "name: Odile\ngreeting: " + "a" * 2**20,
    "JSON, but no card": {"weather": "wet"},
    "holds no data": {"spec": "chara_card_v2"},
    "limit of 64 levels": "[" * 65 + "]" * 65,
    "nested deeper": "[" * 100_000,
    "thousands of digits": f'{{"a": {"9" * 5_000}}}',
    r"should be text.*entry 1": [{"keys": "eel", "value": {"a": 1}}],
    r"should be an object \(entry 3\)": [*make_story_cards(), "eel"],
    r"never closed.*line 3": 'keys,text\na,b\nc,"Eels\nrun',
    r"more cells than the header.*line 2": "keys,text\neel,Eels run, they say",
    "names its columns": "fish,habit\neel,runs\npike,waits",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause_and_place(cause):
    with pytest.raises(BadFile, match=cause):
        read(REFUSALS[cause])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_json_reads_the_same_in_any_encoding(encoding):
    text = json.dumps(make_character(name="Zoë’s"), ensure_ascii=False, indent=1)

    assert read(text.replace("\n", "\r\n").encode(encoding)).cast[0].persona.name == "Zoë’s"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Żółta łódź"),
        ("cp1251", "Угри идут."),
        ("cp1252", "El señor toma café en la cabaña."),
        ("cp932", "渡し守は川にいる。"),
    ],
)
def test_a_regional_encoding_is_read_and_named(db, encoding, text):
    outcome = bring(f"keys,text\na,{text}\n".encode(encoding))

    assert outcome.world.cards.get().text == text
    assert "isn't valid UTF-8, and was read as" in outcome.warnings[0]


@pytest.mark.parametrize(
    ("ending", "text", "warnings"),
    [
        ("守".encode()[:-1], "渡し\ufffd", ["Some characters are damaged, the first on line 2."]),
        (bytes(50), "渡し", []),
    ],
    ids=["cut off", "padded with zeros"],
)
def test_utf8_with_a_damaged_end_is_still_utf8(db, ending, text, warnings):
    outcome = bring("keys,text\na,渡し".encode() + ending)

    assert (outcome.world.cards.get().text, outcome.warnings) == (text, warnings)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("FILE_LIMIT_MB", PNG),
        ("DOCUMENT_LIMIT_MB", PNG),
        ("DOCUMENT_LIMIT_MB", CHARX),
        ("UNPACKED_LIMIT_MB", CHARX),
        ("MEMBERS_LIMIT", CHARX),
        ("ENTRIES_LIMIT", CARD),
        ("ENTRIES_LIMIT", "keys,text\na,b"),
    ],
    ids=range(7),
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 0)

    with pytest.raises(BadFile, match="limit of 0"):
        read(content)


def test_a_code_fence_round_a_file_is_no_part_of_it():
    assert read(f"```json\n{json.dumps(CARD)}\n```\n").cast[0].persona.name == "Odile"


def test_what_no_database_stores_is_dropped(db):
    outcome = bring('[{"keys": "eel", "value": "Ee\\u0000ls\\ud83d", "weight": NaN}]')

    card = outcome.world.cards.get()
    assert (card.text, card.extras["weight"]) == ("Eels", None)


def test_nothing_past_a_field_s_limit_is_cut_silently(db):
    entry = {"key": ["eel"], "comment": "t" * 300, "content": "e" * 30_000, "probability": 10**30}

    outcome = bring({"entries": {"0": entry}})

    card = outcome.world.cards.get()
    assert (len(card.text), len(card.title), card.probability) == (30_000, 200, 100)
    assert card.extras["comment"] == entry["comment"]
    assert len(outcome.warnings) == 3


def test_each_file_of_a_zip_has_its_own_result(db):
    members = {"../../odile.png": PNG, "a/b.charx": CHARX, "cut.json": "{", "__MACOSX/._a": "x"}

    outcomes = bring_all(make_zip(members | {"more.zip": make_zip({"a.png": PNG})}))

    assert [bool(each.error) for each in outcomes] == [False, False, True, True]
    assert sorted(World.objects.values_list("slug", flat=True)) == ["odile", "odile-2"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from([PNG, CHARX, WEBP, encode(CARD), b'keys,text\n"a,b",c']), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(whole, data):
    at = data.draw(st.integers(0, len(whole)))
    damaged = (
        whole[:at] + data.draw(st.binary(max_size=4)) + whole[at + data.draw(st.integers(0, 4)) :]
    )

    with suppress(BadFile):
        if bundle := read(damaged):
            fit_bundle(bundle)
            assert bundle.format
