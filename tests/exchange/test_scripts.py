"""A script comes in as files, a ZIP or an archive, and stays off until its owner agrees."""

import pytest
from django.core.management import call_command

from adventures.authoring.scripts import get_script, has_script_to_run, save_script
from adventures.models import World
from exchange.exporting import export
from exchange.import_plan import BRINGS_SCRIPT
from exchange.readers.scripts import name_part
from tests.exchange.files import bring, make_story_cards, make_zip

TEXTS = {
    part: f"// The {part}, café.\nvoid 0\n" for part in ("library", "input", "context", "output")
}


def read_back(world):
    world.refresh_from_db()
    return get_script(world).texts, has_script_to_run(world)


@pytest.fixture
def scripted(db):
    world = World.objects.create(slug="keep", name="Keep")
    save_script(world, TEXTS, enabled=True, by=None)
    return world


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("Dice-main/src/Library.js", "library"),
        ("shared.js", "library"),
        ("sharedLibrary.js", "library"),
        ("inputModifier.js", "input"),
        ("simple-context-output.js", "output"),
        ("dice\\CONTEXT (1).JS", "context"),
        ("input.js.txt", "input"),
        ("The Library.txt", None),
        ("input/helpers.js", None),
    ],
)
def test_a_file_is_known_by_its_name(name, part):
    assert name_part(name) == part


def test_four_files_make_one_world_whose_script_is_off(db, tmp_path, capsys):
    for part, text in TEXTS.items():
        (tmp_path / f"{part}.js").write_text(text, encoding="utf-8-sig", newline="\r\n")

    call_command("import", *tmp_path.glob("*.js"))

    assert read_back(World.objects.get()) == (TEXTS, False)
    assert BRINGS_SCRIPT in capsys.readouterr().out


def test_a_repository_brings_its_main_script_and_the_cards_beside_it(db):
    files = {
        "Dice-main/README.md": "# Dice\n\nPaste it in.",
        "Dice-main/examples/casino/input.js": "// An example.",
        "Dice-main/examples/casino/story-cards.json": make_story_cards(5),
        "Dice-main/story-cards.json": make_story_cards(2),
        **{f"Dice-main/src (lite)/{part}.js": "// Lite." for part in TEXTS},
        **{f"Dice-main/src/{part}.js": text for part, text in TEXTS.items()},
    }

    outcome = bring(make_zip(files), "Dice-main.zip")

    assert (outcome.name, outcome.script, outcome.cards) == ("Dice", list(TEXTS), 2)
    assert read_back(outcome.world) == (TEXTS, False)
    assert "src (lite)" in outcome.warnings[1]
    assert "README.md" in outcome.warnings[2]


def test_a_script_that_is_there_changes_only_by_an_update_which_turns_it_off(scripted):
    bring("// New.", "input.js", world=scripted)
    bring("// New.", "input.js", world=scripted, repeat="update", dry_run=True)
    same = bring(TEXTS["input"], "input.js", world=scripted, repeat="update")
    assert read_back(scripted) == (TEXTS, True)
    assert not same.script_needs_agreement

    assert bring("// New.", "input.js", world=scripted, repeat="update").script_needs_agreement
    assert read_back(scripted) == (TEXTS | {"input": "// New."}, False)

    bring(make_zip({"output.js": "// Alone."}), "other.zip", world=scripted, repeat="update")
    assert read_back(scripted) == (dict.fromkeys(TEXTS, "") | {"output": "// Alone."}, False)


def test_another_script_with_the_same_file_name_is_no_repeat(db):
    first = bring("// Dice.", "input.js").world

    assert bring("// Dice.", "input.js", dry_run=True).earlier == first
    assert bring("// Weather.", "input.js", repeat="update").world != first


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("dice.js", "const sides = 6;", "must be called library.js"),
        ("library.js", "\n<!DOCTYPE html>\n<html>", "Download raw file"),
        ("input.js", "", "is empty"),
        ("library.js", "1;" * 2_000_001, "The limit is 4,000,000"),
        ("two.zip", make_zip({"a-input.js": "1", "b-input.js": "2"}), "more than one input"),
    ],
    ids=["unnamed", "web page", "empty", "long", "two"],
)
def test_a_bad_script_is_refused_with_its_cause(db, name, content, cause):
    assert cause in bring(content, name).error
    assert not World.with_hidden.exists()


def test_an_archive_brings_the_script_but_not_the_agreement(scripted):
    outcome = bring(export(scripted, "archive", maker=None).content)

    assert read_back(outcome.world) == (TEXTS, False)
    assert BRINGS_SCRIPT in outcome.warnings


def test_a_players_archive_lacks_the_script(scripted, django_user_model):
    player = django_user_model.objects.create_user("ana")

    outcome = bring(export(scripted, "archive", maker=player).content)

    assert (outcome.error, outcome.script) == ("", [])
