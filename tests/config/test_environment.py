import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db.utils import ConnectionHandler

from config.environment import describe_database, load_secret_key, open_data_folder
from operations.hosts import build_local_url, choose_allowed_hosts


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_a_new_data_folder_and_its_key_are_private(tmp_path, monkeypatch):
    monkeypatch.setenv("HEARSAY_DATA_DIR", str(tmp_path / "new" / "data"))

    folder = open_data_folder()
    load_secret_key(folder)

    assert folder.stat().st_mode & 0o777 == 0o700
    assert (folder / "secret_key").stat().st_mode & 0o777 == 0o600


def test_those_who_race_for_a_secret_key_get_the_same_one(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(load_secret_key, [tmp_path] * 8))

    assert len(key) >= 50


def test_sqlite_syncs_every_commit(tmp_path, django_db_blocker):
    database = ConnectionHandler({"default": describe_database("", tmp_path)})["default"]

    with django_db_blocker.unblock(), database.cursor() as cursor:
        assert cursor.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)
    database.close()


def test_a_database_url_gives_a_pool_and_keeps_its_own_options(tmp_path):
    database = describe_database("postgres://ada:p%40ss@db/tales?sslmode=require", tmp_path)

    assert (database["NAME"], database["PASSWORD"]) == ("tales", "p@ss")
    assert database["OPTIONS"]["sslmode"] == "require"
    assert database["OPTIONS"]["pool"]


@pytest.mark.parametrize(
    "url",
    ["hunter2", "mysql://a:hunter2@db/x", "postgres://a:hunter2@db:port/x", "postgres://hunter2"],
)
def test_a_bad_database_url_is_refused_without_repeating_it(url, tmp_path):
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL must look like") as refusal:
        describe_database(url, tmp_path)

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_a_loopback_server_answers_only_to_its_own_names(host):
    assert "*" not in choose_allowed_hosts(host)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.168.1.20", "den.local"])
def test_a_server_on_a_network_answers_to_any_name(host):
    assert choose_allowed_hosts(host) == ["*"]


def test_the_printed_address_is_one_a_browser_can_open():
    assert build_local_url("0.0.0.0", 8000) == "http://127.0.0.1:8000"
    assert build_local_url("::", 8000) == "http://[::1]:8000"
