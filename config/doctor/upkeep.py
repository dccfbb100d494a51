"""The broker, and whether anything is doing the jobs."""

from django.conf import settings
from django.core.management import CommandError
from redis import Redis, RedisError

from config.database import hold_server_lock
from config.doctor.findings import Finding, Health
from config.roster import Role, count_processes
from turns.backlog import measure_backlog

REDIS_TIMEOUT_SECONDS = 3
LATE_SECONDS = 300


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


def _is_served() -> bool:
    try:
        with hold_server_lock("It is."):
            return False
    except CommandError:
        return True
