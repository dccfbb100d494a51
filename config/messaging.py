"""Settings for Celery and the channel layer: Redis in a cluster, and otherwise in memory."""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

CELERY_SCHEDULE = {
    "sweep": {"task": "turns.sweep", "schedule": 2.0, "options": {"expires": 60}},
    "tick": {"task": "adventures.tick_attended", "schedule": 5.0, "options": {"expires": 5}},
}
REDIS_TRANSPORT = {
    "global_keyprefix": "hearsay.",
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
    "socket_keepalive": True,
    # A sender gives up at once: the job is in the database, and a sweep will send for it.
    "max_retries": 0,
}


def read_redis_url() -> str:
    """Return the cluster's Redis, or "" for one process that does everything."""
    if not (url := os.environ.get("REDIS_URL", "").strip()):
        return ""
    if not _is_redis_url(url):
        # Not repeated, because it may hold a password.
        raise ImproperlyConfigured(
            "REDIS_URL must look like redis://:PASSWORD@HOST:PORT/0, or rediss:// for TLS, with "
            "special characters percent-encoded. Unset it to run in one process."
        )
    if not os.environ.get("DATABASE_URL"):
        raise ImproperlyConfigured(
            "REDIS_URL is set, and a cluster needs PostgreSQL too. Set DATABASE_URL, or unset "
            "REDIS_URL to run in one process on SQLite."
        )
    return url


def _is_redis_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    is_number = (parts.path.removeprefix("/") or "0").isdecimal()
    return parts.scheme in {"redis", "rediss"} and has_address and is_number


def describe_channel_layer(redis_url: str) -> dict[str, Any]:
    if redis_url:
        return {"BACKEND": "turns.redis_layer.RedisLayer", "CONFIG": {"url": redis_url}}
    return {"BACKEND": "turns.local_layer.LocalLayer"}


def describe_celery(redis_url: str) -> dict[str, Any]:
    is_unchecked_tls = redis_url.startswith("rediss:") and "ssl_" not in redis_url
    return {
        "broker_url": redis_url or "memory://localhost/",
        "broker_transport_options": REDIS_TRANSPORT if redis_url else {"polling_interval": 0.05},
        # Left to itself, kombu would accept any certificate.
        "broker_use_ssl": is_unchecked_tls and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        "broker_connection_max_retries": None,
        "task_publish_retry": False,
        "task_ignore_result": True,
        "result_expires": None,
        "worker_enable_remote_control": False,
        # No limit: a worker of threads that reaches its limit stalls for up to two seconds.
        "worker_prefetch_multiplier": 0,
        "beat_schedule": CELERY_SCHEDULE,
    }
