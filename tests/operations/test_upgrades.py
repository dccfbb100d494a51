import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from accounts.models import User
from operations.database import has_pending_migrations, prepare_database, serve_database
from operations.process_registry import Role
from tests.operations.test_backups import read_rows

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite is backed up.")


@pytest.fixture
def folder(transactional_db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return tmp_path


@pytest.fixture
def newer(folder):
    MigrationRecorder(connection).record_applied("turns", "9999_later")
    yield
    MigrationRecorder(connection).record_unapplied("turns", "9999_later")


@on_sqlite
def test_an_upgrade_backs_up_first_or_does_not_happen(folder):
    User.objects.create_user("ada")
    call_command("migrate", "metrics", "zero", verbosity=0)
    (folder / "backups").write_text("A file is in the folder's way.")
    try:
        with pytest.raises(CommandError, match="not upgraded, because it could not be backed up"):
            prepare_database()
        assert has_pending_migrations()
    finally:
        (folder / "backups").unlink()
        prepare_database()

    assert not has_pending_migrations()
    [backup] = folder.glob("backups/before-upgrade-*")
    rows = read_rows(backup)
    assert [user["username"] for user in rows["accounts_user"]] == ["ada"]
    assert "metrics_tally" not in rows


def test_neither_a_command_nor_a_server_opens_a_newer_database(newer):
    refusal = r"newer version of Hearsay \(it has the migration turns.9999_later\)"
    with pytest.raises(CommandError, match=refusal):
        prepare_database()
    with pytest.raises(CommandError, match=refusal), serve_database(Role.WHOLE):
        pass
