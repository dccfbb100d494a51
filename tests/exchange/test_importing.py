import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from accounts.models import User
from adventures.authoring.version_history import get_records, revert
from adventures.cards.cache import get_cards, get_deck
from adventures.lifecycle import start_adventure
from adventures.models import Adventure, Batch, Card, World
from exchange import import_storage
from exchange.exporting import export
from personas.models import Persona
from tests.exchange.files import (
    bring,
    encode,
    make_character,
    make_chunk,
    make_png,
    make_story_cards,
)
from tests.game import Caller, Game

CHAT = '{"name": "Odile", "mes": "Fare?"}'
BOOK = {"entries": [{"keys": ["toll"], "content": "The toll is one eel."}]}


@pytest.fixture
def world(db):
    return bring(make_story_cards(), "isles.json").world


def list_texts(world):
    return sorted(world.cards.values_list("text", flat=True))


def revise_isles():
    first, second, third = make_story_cards(3)
    return [first | {"value": "Abandoned.", "title": "Old isle"}, second, third]


def post(caller, *contents, **fields):
    files = [SimpleUploadedFile(f"{n}.json", encode(each)) for n, each in enumerate(contents)]
    return Client().post("/api/v1/imports/", {"file": files, **fields}, headers=caller.headers)


def play(model, content):
    caller = Caller()
    slug = post(caller, content).json()["world"]
    return Game(
        model, caller, slug, caller.ask("POST", "/api/v1/adventures/", {"world": slug})["id"]
    )


def test_a_card_becomes_a_world_that_opens_as_a_chat(db):
    bring(make_png(make_chunk(make_character(character_book=BOOK))))

    world = World.objects.get(slug="odile")
    assert world.chat_with.slug == "odile"
    assert world.chat_with.portrait.image
    assert list_texts(world) == ["The toll is one eel."]


@pytest.mark.parametrize(
    ("name", "slug"),
    [("Old Tom", "old-tom"), ("渡し守", "渡し守"), ("🐟", "character"), ("Narrator", "narrator-2")],
)
def test_a_name_in_any_script_gives_a_world_that_the_library_opens(db, client, name, slug):
    world = bring(make_character(name=name)).world
    client.force_login(User.objects.create_superuser("owner"))

    assert world.chat_with.slug == slug
    assert client.get("/").status_code == 200
    assert client.get(f"/worlds/{world.slug}/start/").status_code == 200


def test_a_long_card_reaches_the_model_whole(transactional_db, model):
    description = "She has rowed this river for years. " * 500 + "She fears herons."
    game = play(model, make_character(description=description, character_book=BOOK))

    game.chat("odile", "What is the toll?")

    assert description in game.prompt
    assert "one eel" in game.prompt


def test_a_novel_length_prompt_is_the_story_so_far(transactional_db, model):
    lines = [f"On day {day} the river rose a little further." for day in range(800)]
    game = play(model, {"scenarioVersion": 1, "prompt": "\n".join(lines)})

    assert "\n".join(turn["text"] for turn in game.turns).splitlines() == lines
    game.do("wait")
    assert lines[-1] in game.prompt


def test_a_dry_run_stores_nothing(db):
    outcome = bring(make_character(character_book=BOOK), dry_run=True)

    assert (outcome.personas, outcome.cards) == (["Odile"], 1)
    assert not World.with_hidden.exists()


def test_cards_that_a_world_has_are_not_added_again(world):
    outcome = bring(revise_isles(), "isles.json", world=world)

    assert list_texts(world) == [f"Gulls nest on isle {n}." for n in range(3)]
    assert outcome.earlier == world
    assert "already has 2 of these cards" in outcome.warnings[0]


def test_a_copy_doubles_them_on_request(world):
    bring(make_story_cards(), "isles.json", world=world, repeat="copy")

    assert world.cards.count() == 4


def test_the_same_file_makes_a_second_world_only_with_a_warning(world):
    outcome = bring(make_story_cards(), "renamed.json")

    assert outcome.world != world == outcome.earlier
    assert "imported before" in outcome.warnings[0]


def test_an_update_finds_its_world_and_reaches_running_adventures(world):
    adventure = start_adventure(User.objects.create_superuser("owner"), world=world)
    get_deck(adventure, reader="narrator")

    assert bring(revise_isles(), "isles.json", repeat="update").world == world

    texts = ["Abandoned.", "Gulls nest on isle 1.", "Gulls nest on isle 2."]
    assert sorted(card.text for card in get_deck(adventure, reader="narrator").cards) == texts
    assert Card.with_hidden.count() == 3


def test_an_update_keeps_secrets_and_a_player_s_own_version(world):
    adventure = start_adventure(User.objects.create_superuser("owner"), world=world)
    world.cards.update(known_to=["narrator"])
    adventure.cards.create(text="Mine.", replaces=world.cards.get(title="Isle 0"))

    bring(revise_isles(), "isles.json", world=world, repeat="update")

    assert world.cards.get(text="Abandoned.").known_to == ["narrator"]
    assert not get_cards(world.pk, adventure.pk).filter(text="Abandoned.").exists()


def test_an_update_warns_of_an_edit_and_keeps_it_in_the_history(world):
    card = world.cards.get(title="Isle 0")
    card.text, card.notes = "Terns, not gulls.", "Ask a birder."
    card.save()

    preview = bring(make_story_cards(), "isles.json", repeat="update", dry_run=True)
    bring(make_story_cards(), "isles.json", repeat="update")

    assert preview.warnings == [
        "Updating replaces the edits made here to “Isle 0”. History keeps them."
    ]
    card = world.cards.get(title="Isle 0")
    imported, edited, first = get_records(card)
    assert imported.text == first.text == card.text == "Gulls nest on isle 0."
    assert (card.notes, Card.history.count()) == ("Ask a birder.", 3)
    assert bring(revise_isles(), "isles.json", repeat="update", dry_run=True).warnings == []
    revert(card, edited.history_id)
    assert card.text == "Terns, not gulls."


def test_an_edit_made_during_an_update_is_not_lost(world, monkeypatch):
    def edit(*args):
        card = world.cards.get(title="Isle 0")
        card.text = "Terns."
        card.save()

    monkeypatch.setattr(import_storage, "_copy_versions", edit)

    assert "edited" in bring(revise_isles(), "isles.json", repeat="update").error
    assert "Terns." in list_texts(world)


def test_an_update_says_which_texts_of_a_persona_or_a_world_it_replaces(db):
    world = bring(make_character()).world
    world.opening = "Mine."
    world.save()

    files = (make_character(description="Retired."), {"scenarioVersion": 1, "prompt": "Theirs."})
    persona, opening = (bring(each, world=world, repeat="update") for each in files)

    assert "of “Odile”: description. History" in persona.warnings[0]
    assert "replaces the world's opening" in opening.warnings[0]
    assert opening.can_update
    assert world.history.filter(opening="Mine.").exists()


@pytest.mark.parametrize("kind", ["chat", "chat into a world", "archive"])
def test_what_cannot_be_updated_is_not_copied_in_its_place(world, kind):
    content = export(world, "archive", maker=None).content if kind == "archive" else CHAT
    order = {"world": world if kind == "chat into a world" else None, "repeat": "update"}
    bring(content, **order)
    counts = World.objects.count(), Adventure.objects.count()

    preview, outcome = bring(content, dry_run=True, **order), bring(content, **order)

    assert not preview.can_update
    assert "can't be updated" in outcome.error
    assert preview.warnings == [outcome.error]
    assert (World.objects.count(), Adventure.objects.count()) == counts


def test_two_characters_in_one_world_each_keep_their_own_lore(db):
    def make(name, trade):
        entry = {"comment": "Trade", "keys": ["trade"], "content": f"{{{{char}}}} is a {trade}."}
        return make_character(name=name, character_book={"entries": [entry]})

    world = bring(make("Odile", "smuggler")).world

    outcome = bring(make("Bram", "baker"), world=world, repeat="update")

    assert list_texts(world) == ["Bram is a baker.", "Odile is a smuggler."]
    assert "common knowledge" in outcome.warnings[0]


@pytest.mark.parametrize(
    ("locked", "description"), [(True, "Keeps the ferry."), (False, "Retired.")]
)
def test_an_update_changes_a_persona_unless_it_is_locked(db, locked, description):
    world = bring(make_character()).world
    world.personas.update(locked=locked, goals="Sleep.")

    bring(make_character(description="Retired."), world=world, repeat="update")

    assert world.personas.values_list("description", "goals").get() == (description, "Sleep.")


@pytest.mark.parametrize("ending", [RuntimeError, SystemExit], ids=["failed", "killed"])
@pytest.mark.parametrize("is_new", [True, False], ids=["new world", "update"])
def test_an_import_that_never_finishes_changes_nothing(world, monkeypatch, ending, is_new):
    def stop(*args):
        raise ending

    before = list_texts(world)
    entry = {"keys": ["isle0", "rock0"], "comment": "Isle 0", "content": "Abandoned."}
    card = make_character(character_book={"entries": [entry]})
    with monkeypatch.context() as patch, pytest.raises(ending):  # noqa: PT012
        patch.setattr(import_storage, "_publish_batch", stop)
        bring(card, world=None if is_new else world, repeat="update")

    assert list(World.objects.all()) == [world]
    assert list_texts(world) == before
    assert not world.personas.exists()

    Batch.objects.update(created_at=timezone.now() - timedelta(days=1))
    bring([])
    assert (Card.with_hidden.count(), Persona.objects.count()) == (2, 0)


def test_two_imports_at_once_cannot_double_cards(world, monkeypatch):
    def let_the_other_finish(plan):
        monkeypatch.undo()
        bring(make_story_cards(3), world=world)

    monkeypatch.setattr(import_storage, "_batch_replaced_cards", let_the_other_finish)

    assert "Another import" in bring(make_story_cards(3), world=world).error
    assert Card.with_hidden.count() == 3


def test_the_command_prints_one_object_before_an_owner_exists(db, tmp_path):
    (path := tmp_path / "odile.json").write_bytes(encode(make_character(character_book=BOOK)))

    call_command("import", path, "--json", stdout=(printed := StringIO()))

    expected = {"personas": ["Odile"], "cards": 1, "turns": 0, "warnings": []}
    assert json.loads(printed.getvalue()).items() >= expected.items()
    assert Caller(is_superuser=True).ask("GET", "/api/v1/worlds/odile/")["name"] == "Odile"


def test_the_command_refuses_with_the_cause(db, tmp_path):
    (path := tmp_path / "cut.json").write_text('{"spec": ')

    with pytest.raises(CommandError, match="cut off"):
        call_command("import", path)
    with pytest.raises(CommandError, match="no world with the slug fens"):
        call_command("import", path, "--world", "fens")


def test_the_api_gives_a_result_for_each_file(db):
    caller = Caller()

    response = post(caller, make_story_cards(), b"")

    assert response.status_code == 201
    assert [(each["cards"], each["error"]) for each in response.json()["files"]] == [
        (2, ""),
        (0, "The file is empty."),
    ]
    assert World.objects.get().owner == caller.user
    assert post(caller, b"").json()["detail"] == "0.json: The file is empty."


def test_a_stranger_can_neither_import_into_a_world_nor_learn_of_it(world):
    stranger = Caller()

    assert post(stranger, make_story_cards(), world=world.slug).status_code == 404
    assert post(stranger, make_story_cards(), repeat="update").json()["earlier"] is None


def test_only_a_creator_may_import(db, client):
    caller = Caller()
    client.force_login(caller.user)
    assert b"drop-zone" in client.get("/admin/adventures/batch/").content

    User.objects.update(is_creator=False)

    assert post(caller, make_story_cards()).status_code == 403
    assert client.get("/admin/adventures/batch/").status_code == 403
    assert b"drop-zone" not in client.get("/").content
