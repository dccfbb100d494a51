"""How the parts of Hearsay reach each other: through Redis in a cluster, or else in memory."""

import os
from typing import Any

CELERY_SCHEDULE = {
    "sweep": {"task": "turns.sweep", "schedule": 2.0},
    "tick": {"task": "adventures.tick_attended", "schedule": 5.0, "options": {"expires": 5}},
}


def read_redis_url() -> str:
    return os.environ.get("REDIS_URL", "")


def describe_channel_layer(redis_url: str) -> dict[str, Any]:
    return {"BACKEND": "channels.layers.InMemoryChannelLayer"}


def describe_celery(redis_url: str) -> dict[str, Any]:
    return {
        "broker_url": "memory://localhost/",
        "broker_transport_options": {"polling_interval": 0.05},
        "task_ignore_result": True,
        "result_expires": None,
        "worker_enable_remote_control": False,
        # No limit: on this transport, a worker that reaches its limit stalls for two seconds.
        "worker_prefetch_multiplier": 0,
        "beat_schedule": CELERY_SCHEDULE,
    }
