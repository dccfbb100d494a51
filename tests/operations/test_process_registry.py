import threading

import pytest
from django.core.management import CommandError
from django.db import connection

from operations import database, process_registry
from operations.process_registry import Role
from tests.cluster.services import wait_until

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs PostgreSQL"),
    pytest.mark.django_db(transaction=True),
]


@pytest.fixture
def worker():
    with process_registry.join(Role.WORKER):
        yield
    wait_until(lambda: not process_registry.count_processes())


def test_processes_are_listed_while_they_run(worker):
    with process_registry.join(Role.WEB), process_registry.join(Role.WEB):
        assert process_registry.count_processes() == {"worker": 1, "web": 2}

    wait_until(lambda: process_registry.count_processes() == {"worker": 1})


def test_a_process_with_another_secret_key_is_refused(worker, settings):
    settings.SECRET_KEY = "another"

    with (
        pytest.raises(CommandError, match="same HEARSAY_SECRET_KEY"),
        process_registry.join(Role.WEB),
    ):
        pass


def test_a_server_without_redis_is_refused_beside_a_cluster(worker):
    with pytest.raises(CommandError, match="same REDIS_URL"), process_registry.join(Role.WHOLE):
        pass


def test_nobody_migrates_under_a_cluster(worker):
    with pytest.raises(CommandError, match="needs an upgrade"):
        database.migrate()


def test_a_process_that_lost_its_connection_is_listed_again_with_a_fresh_pool(worker, monkeypatch):
    drained = threading.Event()
    monkeypatch.setattr(connection.pool, "drain", drained.set)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name LIKE 'hearsay worker%%'"
        )

    wait_until(drained.is_set)

    assert process_registry.count_processes() == {"worker": 1}
