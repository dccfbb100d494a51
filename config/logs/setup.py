"""Configure logging, so that everything goes through one handler."""

import os
import sys
from typing import Any

from django.core.exceptions import ImproperlyConfigured

FORMATTERS = {
    "json": {"()": "config.logs.formatters.JsonLines"},
    "text": {"()": "config.logs.formatters.TextLines"},
    "unredacted": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
}


def describe_logging() -> dict[str, Any]:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    chosen = os.environ.get("HEARSAY_LOG_FORMAT") or ("text" if is_terminal else "json")
    if chosen not in FORMATTERS:
        raise ImproperlyConfigured(f"HEARSAY_LOG_FORMAT must be one of {', '.join(FORMATTERS)}.")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {chosen: dict(FORMATTERS[chosen])},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": chosen}},
        "root": {"handlers": ["console"], "level": "WARNING"},
        "loggers": {
            "django": {"level": "WARNING"},
            # A 4xx answer concerns the client, not the operator.
            "django.request": {"level": "ERROR"},
        },
    }


def keep_handler(**kwargs: Any) -> None:
    """Celery puts its own handlers in place of ours, unless `setup_logging` has a receiver."""
