import gzip
import json
import stat
import sys
from io import StringIO
from pathlib import Path

import pytest
from django.contrib.auth.models import Permission
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.utils import timezone

from adventures.models import World
from exchange.archives.file_format import Reader, Table, write_tables
from inference.key_encryption import seal_key
from inference.models import ModelChoice
from operations.backups import create
from operations.backups.metadata import Header, build_models
from operations.database import hold_server_lock
from personas.models import Persona, Portrait
from tests.game import in_thread
from tests.live_server import LiveServer
from tests.turns.test_records import bundle_all
from turns.models import Player

on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs PostgreSQL.")


def run(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def back_up(path):
    run("backup", path)
    return path


def read_rows(path):
    with Path(path).open("rb") as file:
        return {
            table.name: [dict(zip(table.columns, row, strict=True)) for row in table.rows]
            for table in Reader(file).read_tables()
        }


def write_early_backup(path, **rows):
    """A backup from a database that has had only its first migration of worlds."""
    migrations = MigrationLoader(None).graph.forwards_plan(("adventures", "0001_initial"))
    header = Header(made_at=timezone.now(), migrations=migrations, last_ids={})
    tables = [
        Table(name, list(rows[name]), [list(rows[name].values())])
        if name in rows
        else Table(name, [], [])
        for name in build_models(migrations)
    ]
    with path.open("wb") as file:
        write_tables(file, header.model_dump(mode="json"), tables)
    return path


EARLY_WORLD = {
    "id": 7,
    "slug": "old",
    "name": "Old",
    "visibility": "published",
    "state": {},
    "extras": {},
    **dict.fromkeys(("hidden", "deleted"), False),
    **dict.fromkeys(
        ("description", "opening", "places", "watch_list", *World.OVERRIDABLE), "Once."
    ),
    **dict.fromkeys(("created_at", "updated_at"), "2026-01-02T03:04:05+00:00"),
}


@pytest.fixture
def played(game, embedder):
    """Pictures, vectors (two of them alike), prompts (some in a bundle) and pending jobs."""
    game.add_npc("marta")
    game.chat("marta", "I hid the ledger in the café. 🗝", reply="Did you?")
    game.chat("marta", "So I did.", reply="Did you?")
    game.run_upkeep()
    bundle_all()
    game.do("open the gate")
    persona, picture = Persona.objects.get(), {"image": bytes(range(256)), "version": "1"}
    Portrait.objects.create(persona=persona, **picture)
    persona.sprites.create(emote="joy", **picture)
    World.objects.get(slug=game.world).backdrops.create(place="The Inn", **picture)
    return game


def test_a_restore_brings_back_every_row_and_keeps_what_it_replaces(played, tmp_path):
    erased = Player.objects.create(adventure_id=played.id)
    erased_id = erased.pk
    erased.delete()
    backup = back_up(tmp_path / "first")
    before = read_rows(backup)
    played.do("burn the ledger")

    kept = run("restore", backup).split()[-1]

    assert read_rows(back_up(tmp_path / "second")) == before
    assert all(before[table] for table in ("memory_embedding", "turns_job", "personas_portrait"))
    assert before["personas_sprite"]
    assert before["adventures_backdrop"]
    assert all(row["vector"] for row in before["memory_embedding"])
    assert "burn the ledger" in json.dumps(read_rows(kept))
    assert Player.objects.create(adventure_id=played.id).pk > erased_id
    played.chat("marta", "Where is it?")
    assert "ledger in the café" in played.prompt


def test_a_backup_is_of_one_moment_and_holds_up_nobody(game, tmp_path, monkeypatch):
    read_table = create._read_table

    def play_meanwhile(model):
        if model._meta.db_table == "turns_turn":
            in_thread(lambda: game.do("ring the bell"))
        return read_table(model)

    monkeypatch.setattr(create, "_read_table", play_meanwhile)

    assert "ring the bell" not in json.dumps(read_rows(back_up(tmp_path / "backup")))
    assert "ring the bell" in " ".join(game.story)


def test_a_backup_is_private_and_holds_no_key_token_or_session(game, tmp_path, settings):
    ModelChoice.objects.create(sealed_keys={"anthropic": seal_key("sk-plain", address="")})
    client = Client()
    client.force_login(game.caller.user)

    backup = back_up(tmp_path / "backup")

    text = gzip.decompress(backup.read_bytes()).decode()
    token = game.caller.headers["Authorization"].split()[-1]
    for secret in ("sk-plain", settings.SECRET_KEY, token, client.session.session_key):
        assert secret not in text
    assert sys.platform == "win32" or stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_a_failed_backup_leaves_the_earlier_file_alone(transactional_db, tmp_path, monkeypatch):
    def fill_disk(model):
        raise OSError(28, "No space left on device")

    earlier = tmp_path / "backup"
    earlier.write_text("earlier")
    monkeypatch.setattr(create, "_read_table", fill_disk)

    with pytest.raises(CommandError, match="already exists"):
        run("backup", earlier)
    with pytest.raises(CommandError, match="No space left"):
        run("backup", earlier, "--overwrite")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_backup_from_the_first_version_is_restored_and_migrated(transactional_db, tmp_path):
    run("restore", write_early_backup(tmp_path / "old", adventures_world=EARLY_WORLD))

    world = World.objects.get()
    assert (world.pk, world.opening, world.updated_at.day, world.state) == (7, "Once.", 2, {})
    assert Permission.objects.filter(codename="view_portrait").exists()


def test_a_restore_that_fails_midway_changes_nothing(game, tmp_path):
    nameless = EARLY_WORLD | {"name": None}

    with pytest.raises(CommandError, match="is as it was"):
        run("restore", write_early_backup(tmp_path / "bad", adventures_world=nameless))

    assert game.story == ["You stand at the gate."]


def rewrite(old, new):
    return lambda data: gzip.compress(gzip.decompress(data).replace(old, new, 1))


def test_a_bad_file_is_refused_with_its_cause(game, tmp_path):
    whole = back_up(tmp_path / "backup").read_bytes()
    for spoil, cause in (
        (lambda data: b"", "not a file that `hearsay backup` wrote"),
        (lambda data: data[:-20], "cut off"),
        (lambda data: data[:-8] + bytes(8), "checksum"),
        (rewrite(b'\n{"table":"turns_turn"', b'\n{"table":"other"'), "tables don't match"),
        (rewrite(b'"version":1', b'"version":2'), "newer version"),
        (rewrite(b'"migrations":[', b'"migrations":[["turns","9999_later"],'), "turns.9999_later"),
    ):
        (tmp_path / "bad").write_bytes(spoil(whole))
        with pytest.raises(CommandError, match=cause):
            run("restore", tmp_path / "bad")
    with pytest.raises(CommandError, match="No such file"):
        run("restore", tmp_path / "missing")
    with hold_server_lock(""), pytest.raises(CommandError, match="Hearsay is running"):
        run("restore", tmp_path / "backup")
    assert game.story == ["You stand at the gate."]


@on_postgres
def test_a_restore_is_refused_while_another_machine_is_connected(transactional_db, tmp_path):
    import psycopg

    with (
        psycopg.connect(**connection.get_connection_params()),
        pytest.raises(CommandError, match="Something else is connected"),
    ):
        run("restore", write_early_backup(tmp_path / "backup"))


@on_postgres
def test_a_backup_moves_over_a_ruined_sqlite_database_and_back(played, tmp_path):
    before = read_rows(back_up(tmp_path / "from-postgres"))
    sqlite = LiveServer(tmp_path)
    sqlite.data_dir.mkdir()
    (sqlite.data_dir / "hearsay.sqlite3").write_bytes(b"ruined" * 1_000)

    for command in (("restore", "from-postgres"), ("backup", "from-sqlite")):
        done = sqlite.run(*command)
        assert done.returncode == 0, done.stderr
    run("restore", tmp_path / "from-sqlite")

    assert read_rows(tmp_path / "from-sqlite") == before
    assert read_rows(back_up(tmp_path / "again")) == before
    [ruin] = sqlite.data_dir.glob("backups/before-restore-*/hearsay.sqlite3")
    assert ruin.read_bytes().startswith(b"ruined")
    played.do("walk on")
