"""Turn environment variables into settings, or say in one line what is wrong with them."""

import math
import os
import re
import secrets
import tempfile
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

SECRET_KEY_LENGTH = 50
SQLITE_BUSY_TIMEOUT_SECONDS = 20
POSTGRES_CONNECT_TIMEOUT_SECONDS = 5
POSTGRES_POOL = {"min_size": 2, "max_size": 20, "timeout": 20}


def read_list(name: str) -> list[str]:
    """Return the comma-separated values of an environment variable."""
    return os.environ.get(name, "").replace(",", " ").split()


def read_number(name: str, default: float, *, least: float, most: float = 10_000) -> float:
    try:
        number = float(os.environ.get(name) or default)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise ImproperlyConfigured(f"{name} must be a number from {least} to {most:,}.")
    return number


def read_origins(name: str) -> tuple[list[str], bool]:
    """Return the origins that a variable lists, and whether it allows any with `*`."""
    listed = read_list(name)
    origins = [origin.rstrip("/").lower() for origin in listed if origin != "*"]
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*]+", origin) for origin in origins):
        raise ImproperlyConfigured(f"{name} must list origins such as https://game.example, or *.")
    return origins, "*" in listed


def open_data_folder() -> Path:
    """Return the writable folder for this user's data. A new one is closed to other users."""
    chosen = os.environ.get("HEARSAY_DATA_DIR")
    folder = Path(chosen).expanduser() if chosen else user_data_path("hearsay", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Can't write to the data folder {folder} ({error.strerror}). "
            "Set HEARSAY_DATA_DIR to a folder that you can write to."
        ) from error
    return folder.resolve()


def load_secret_key(folder: Path) -> str:
    """Return the given key, or else the folder's. Processes that race to make it get the same."""
    if given := os.environ.get("HEARSAY_SECRET_KEY", "").strip():
        if len(given) < SECRET_KEY_LENGTH:
            raise ImproperlyConfigured(
                f"HEARSAY_SECRET_KEY must be at least {SECRET_KEY_LENGTH} random characters, "
                "such as `openssl rand -hex 32` prints."
            )
        return given
    path = folder / "secret_key"
    try:
        with FileLock(folder / "secret_key.lock"):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(50))
            return path.read_text().strip()
    except (OSError, UnicodeError) as error:
        raise ImproperlyConfigured(f"Can't use the secret key in {path}: {error}") from error


def describe_database(url: str, folder: Path) -> dict[str, Any]:
    """Return Django's settings for the PostgreSQL at `url`, or for SQLite if `url` is empty."""
    return describe_postgres(url) if url else describe_sqlite(folder / "hearsay.sqlite3")


def describe_sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {
            # A transaction that begins as a reader fails at once if it later meets a writer.
            "transaction_mode": "IMMEDIATE",
            "timeout": SQLITE_BUSY_TIMEOUT_SECONDS,
            # A turn with its upkeep runs more kinds of statement than the default keeps compiled.
            "cached_statements": 512,
            # FULL, so that an acknowledged action outlives a power cut as well as a kill.
            # Without secure_delete, an erased player's words would stay in the file's free space.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
        },
    }


def describe_postgres(url: str) -> dict[str, Any]:
    # Neither the message nor its cause repeats the address, which may hold a password.
    malformed = ImproperlyConfigured(
        "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/NAME, with special "
        "characters percent-encoded. Unset it to use SQLite."
    )
    try:
        database = dj_database_url.parse(url, conn_health_checks=True)
    except ValueError:
        raise malformed from None
    if database["ENGINE"] != "django.db.backends.postgresql" or not database["NAME"]:
        raise malformed
    defaults = {"connect_timeout": POSTGRES_CONNECT_TIMEOUT_SECONDS, "pool": POSTGRES_POOL}
    return {**database, "OPTIONS": defaults | (database.get("OPTIONS") or {})}
