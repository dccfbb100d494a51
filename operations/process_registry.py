"""Track which Hearsay processes are running on a PostgreSQL database, on any machine.

Each keeps one connection open, named for its role. PostgreSQL's list of connections is then the
registry: it is never stale, and costs no write.
"""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

from django.core.management import CommandError
from django.db import connection
from django.utils.crypto import salted_hmac

SETUP_LOCK = int.from_bytes(b"hearsay")
PULSE_SECONDS = 1
# How long PostgreSQL lists a process whose machine has vanished.
ABSENCE_SECONDS = 20

logger = logging.getLogger(__name__)


class Role(StrEnum):
    WEB = "web"
    WORKER = "worker"
    BEAT = "beat"
    # A server without Redis, which does the work of all three.
    WHOLE = "whole"


def count_processes() -> Counter[str]:
    """Return how many processes of each role are running. On SQLite none are listed."""
    return Counter(role for role, _ in _list_processes())


@contextmanager
def hold_setup_lock() -> Iterator[None]:
    """Wait for any other process that is migrating or joining, and keep the rest waiting."""
    with _connect("setup") as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [SETUP_LOCK])
        yield


@contextmanager
def join(role: Role) -> Iterator[None]:
    """Register this process until the block ends. Refuse if it clashes with a running one."""
    _require_compatible_processes(role)
    name, left = f"hearsay {role} {_fingerprint_secret_key()}", threading.Event()
    pulse = threading.Thread(
        target=_stay_listed, args=[_connect(name), name, left], name="roster", daemon=True
    )
    pulse.start()
    try:
        yield
    finally:
        left.set()
        pulse.join(PULSE_SECONDS)


def _require_compatible_processes(role: Role) -> None:
    for other, fingerprint in _list_processes():
        if Role.WHOLE in (role, other):
            raise CommandError(
                "Hearsay is already running on this database. To run several processes, "
                "give every one of them the same REDIS_URL."
            )
        if fingerprint != _fingerprint_secret_key():
            raise CommandError(
                "The processes already running on this database have another secret key. "
                "Give every one the same HEARSAY_SECRET_KEY, or the same data folder."
            )


def _list_processes() -> list[tuple[str, str]]:
    if connection.vendor != "postgresql":
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT split_part(application_name, ' ', 2), split_part(application_name, ' ', 3) "
            "FROM pg_stat_activity WHERE datname = current_database() AND application_name ~ %s",
            [f"^hearsay ({'|'.join(Role)}) "],
        )
        return list(cursor.fetchall())


def _stay_listed(listed: Any, name: str, left: threading.Event) -> None:
    import psycopg  # Slow to import, and not needed on SQLite.

    while not left.is_set():
        try:
            listed.execute(f"SET idle_session_timeout = '{ABSENCE_SECONDS}s'")
        except psycopg.Error:
            listed.close()
            with suppress(psycopg.Error):
                listed = _connect(name)
                logger.warning("The database is back")
                # The pool would find its dead connections one by one, with ever longer pauses.
                connection.pool.drain()  # type: ignore[attr-defined]
        left.wait(PULSE_SECONDS)
    listed.close()


def _connect(name: str) -> Any:
    import psycopg

    parameters: dict[str, Any] = connection.get_connection_params() | {"application_name": name}
    return psycopg.connect(**parameters, autocommit=True)


def _fingerprint_secret_key() -> str:
    return salted_hmac("config.roster", "", algorithm="sha256").hexdigest()[:8]
