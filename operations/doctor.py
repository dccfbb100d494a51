"""The checks of `hearsay doctor`. None of them changes the database or downloads anything."""

import asyncio
import shutil
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from pathlib import Path

import httpx2
from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection
from redis import Redis, RedisError

from bridges.models import Bridge
from bridges.selectors import read_state
from inference.backends.context_window import build_headers
from inference.backends.failures import explain_rejection, explain_unreachable
from inference.backends.local.loader import NO_ENGINE, has_engine
from inference.backends.local.weights import find_weights, is_downloadable, is_hub_id
from inference.calls import try_model
from inference.choice import KEY_VARIABLES, MisconfiguredModel, find_endpoint
from inference.embedding.choice import MULTILINGUAL_VARIABLE, get_loader, get_multilingual_loader
from inference.embedding.files import find_folder
from inference.embedding.loader import Loader
from inference.endpoints import Endpoint, Service, parse_model_name
from inference.interface import LanguageModel
from inference.models import ModelChoice
from operations.database import check_connection, has_pending_migrations, hold_server_lock
from operations.process_registry import Role, count_processes
from operations.upgrades import refuse_newer_database
from turns.jobs import measure_backlog

SERVER_TIMEOUT_SECONDS = 5
EMBEDDER_PATIENCE_SECONDS = 60
CHOOSE = "Choose another in the model settings, or with HEARSAY_MODEL or HEARSAY_UPKEEP_MODEL."
AWAITED = "It is fetched from Hugging Face when it is first needed. Offline, name a folder instead."

OLDEST_PGVECTOR = (0, 8)
MB = 1_000_000
LEAST_FREE_BYTES = 100 * MB
COMFORTABLE_FREE_BYTES = 1000 * MB
# A restore builds one beside the database, and backs up the database too.
SPARE_COPIES = 2

REDIS_TIMEOUT_SECONDS = 3
LATE_SECONDS = 300
FAILING_STATES = (Bridge.State.RETRYING, Bridge.State.REVOKED)
BRIDGES_SHOWN = 3


class Health(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    health: Health
    fact: str
    remedy: str = ""


NEEDS_DATABASE = Finding(Health.SKIPPED, "This can't be checked until the database is ready.")


def check_model(model: LanguageModel | None, choice: ModelChoice, *, call: bool) -> Finding:
    """Check what can be checked for nothing, and with `call` have the model write a word."""
    if model is None:
        return Finding(Health.OK, "Upkeep does without one.")
    if isinstance(model, MisconfiguredModel):
        return Finding(Health.FAILED, model.problem, CHOOSE)
    service, source = parse_model_name(model.name)
    if service is Service.LOCAL:
        finding = _check_built_in(source)
    else:
        finding = _check_server(model.name, service, find_endpoint(service, choice))
    if not call or finding.health is Health.FAILED or (model.built_in and finding.remedy):
        return finding
    verdict = asyncio.run(try_model(model))
    if verdict.has_failed:
        return Finding(Health.FAILED, verdict.message, CHOOSE)
    return Finding(Health.OK, verdict.message)


def check_embedder() -> Finding:
    if (loader := get_loader()) is None:
        return Finding(Health.OK, "It is switched off, so recall goes by keywords.")
    remedy = "Choose another, or `none`, in the model settings or with HEARSAY_EMBEDDER."
    return _check_loader(loader, remedy)


def check_multilingual_embedder() -> Finding | None:
    """Return None if it is switched off."""
    loader = get_multilingual_loader()
    remedy = f"Set {MULTILINGUAL_VARIABLE} to a folder with a copy of it, or to `none`."
    return _check_loader(loader, remedy) if loader else None


def _check_loader(loader: Loader, remedy: str) -> Finding:
    if is_hub_id(loader.source) and not find_folder(loader.source):
        return Finding(Health.WARNING, f"{loader.source} is not on this machine yet.", AWAITED)
    if loader.wait(EMBEDDER_PATIENCE_SECONDS):
        return Finding(Health.OK, f"{loader.source} loads.")
    return Finding(
        Health.FAILED, loader.problem or f"{loader.source} did not load in time.", remedy
    )


def _check_built_in(source: str) -> Finding:
    if not has_engine():
        return Finding(Health.FAILED, NO_ENGINE, CHOOSE)
    if find_weights(source):
        return Finding(Health.OK, f"{source} is on this machine.")
    if is_downloadable(source):
        return Finding(Health.WARNING, f"{source} is not on this machine yet.", AWAITED)
    return Finding(Health.FAILED, f"There is no model in {source}.", CHOOSE)


def _check_server(name: str, service: Service, endpoint: Endpoint) -> Finding:
    """Ask for the server's list of models, which tries the address and the key at no cost."""
    path = "/v1/models" if service is Service.ANTHROPIC else "/models"
    headers = build_headers(service, endpoint)
    try:
        answer = httpx2.get(
            endpoint.address + path, headers=headers, timeout=SERVER_TIMEOUT_SECONDS
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Finding(Health.FAILED, str(explain_unreachable(endpoint, error)), CHOOSE)
    if answer.status_code in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
        return Finding(
            Health.FAILED,
            str(explain_rejection(endpoint, answer.status_code, "", {})),
            f"Enter a key there, or set {KEY_VARIABLES[service]}.",
        )
    if answer.is_success:
        return Finding(Health.OK, f"{endpoint.host} answers. {name} itself was not called.")
    return Finding(
        Health.WARNING,
        f"{endpoint.host} did not list its models (status {answer.status_code}).",
        "Check its address. `hearsay doctor --call-model` tries the model itself.",
    )


def check_database() -> Finding:
    path = _get_sqlite_path()
    if path and not path.exists():
        return Finding(
            Health.WARNING,
            f"There is no database in {path.parent} yet.",
            "`hearsay serve` makes one. If you have one, set HEARSAY_DATA_DIR or DATABASE_URL.",
        )
    try:
        check_connection()
        return (None if path else _find_pgvector_fault()) or _check_migrations(path)
    except (CommandError, DatabaseError) as error:
        return Finding(
            Health.FAILED,
            str(error).partition("\n")[0],
            "Check the file's permissions. If it is damaged, `hearsay restore` a backup."
            if path
            else "Start PostgreSQL, and check the host, name, user and password in DATABASE_URL.",
        )


def check_disk() -> Finding:
    free = shutil.disk_usage(settings.DATA_DIR).free
    path = _get_sqlite_path()
    size = path.stat().st_size if path and path.exists() else 0
    fact = f"{free // MB:,} MB are free in {settings.DATA_DIR}."
    wanted = COMFORTABLE_FREE_BYTES + SPARE_COPIES * size
    if free >= wanted:
        return Finding(Health.OK, fact)
    return Finding(
        Health.FAILED if free < LEAST_FREE_BYTES else Health.WARNING,
        fact,
        f"Make room for {wanted // MB:,} MB. Nothing deletes the old files in its `backups`.",
    )


def _get_sqlite_path() -> Path | None:
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def _check_migrations(path: Path | None) -> Finding:
    try:
        refuse_newer_database()
    except CommandError as refusal:
        return Finding(Health.FAILED, "The database is newer than this Hearsay.", str(refusal))
    if has_pending_migrations():
        return Finding(
            Health.FAILED,
            "The database has migrations pending.",
            "Stop every Hearsay process, and then run `hearsay migrate` or `hearsay serve`.",
        )
    return Finding(Health.OK, f"{path or 'PostgreSQL has pgvector, and'} is up to date.")


def _find_pgvector_fault() -> Finding | None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT coalesce(installed_version, default_version) "
            "FROM pg_available_extensions WHERE name = 'vector'"
        )
        [version] = cursor.fetchone() or [""]
    if version and tuple(map(int, version.split(".")[:2])) >= OLDEST_PGVECTOR:
        return None
    return Finding(
        Health.FAILED,
        f"PostgreSQL has pgvector {version}." if version else "PostgreSQL has no pgvector.",
        "Install pgvector 0.8 or later on its server. Then have a superuser run "
        + ("ALTER EXTENSION vector UPDATE." if version else "CREATE EXTENSION vector."),
    )


def check_broker() -> Finding:
    if not settings.REDIS_URL:
        return Finding(Health.OK, "One process needs none.")
    try:
        with Redis.from_url(
            settings.REDIS_URL,
            socket_timeout=REDIS_TIMEOUT_SECONDS,
            socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
        ) as redis:
            # A replica, or a Redis that is out of memory, answers a ping but takes no message.
            redis.set("hearsay.doctor", "", ex=1)
    except RedisError as error:
        return Finding(
            Health.FAILED,
            f"Redis can't be used: {error}",
            "Start Redis, and check the host, port and password in REDIS_URL.",
        )
    return Finding(Health.OK, "Redis takes messages.")


def check_worker() -> Finding:
    running = count_processes()
    if settings.REDIS_URL:
        if missing := [role for role in (Role.WORKER, Role.BEAT) if not running[role]]:
            commands = " and ".join(f"`hearsay {role}`" for role in missing)
            fact = f"No {' and no '.join(missing)} is running on this database."
            return Finding(Health.FAILED, fact, f"Start {commands}.")
    elif not (running or _is_served()):
        return Finding(Health.WARNING, "No server is running.", "`hearsay serve` does upkeep too.")

    backlog = measure_backlog()
    if backlog.oldest_seconds > LATE_SECONDS:
        return Finding(
            Health.WARNING,
            f"Upkeep is {backlog.oldest_seconds / 60:,.0f} minutes behind.",
            "Unless an import is why, read the log, add a worker or choose a faster upkeep model.",
        )
    if backlog.failed:
        return Finding(
            Health.WARNING,
            f"Jobs that were given up: {backlog.failed:,}.",
            "The admin shows their errors, and can retry them.",
        )
    return Finding(Health.OK, f"Upkeep is running. Jobs due: {backlog.due:,}.")


def check_bridges() -> Finding | None:
    """Report what the bridges last said of themselves. Return None if none is switched on."""
    bridges = list(Bridge.objects.filter(enabled=True, adventure__hidden=False))
    failing = [each for each in bridges if each.state in FAILING_STATES]
    if not failing:
        connected = sum(read_state(each) == Bridge.State.CONNECTED for each in bridges)
        fact = f"None is failing. Last seen connected: {connected} of {len(bridges)}."
        return Finding(Health.OK, fact) if bridges else None
    errors = " ".join(f"{each.service}: {each.last_error}" for each in failing[:BRIDGES_SHOWN])
    return Finding(
        Health.WARNING,
        f"Failing: {len(failing)} of {len(bridges)}. {errors}",
        "Bridges, in the admin, says whose each is. Its owner mends it on the character's page.",
    )


def _is_served() -> bool:
    try:
        with hold_server_lock("It is."):
            return False
    except CommandError:
        return True
