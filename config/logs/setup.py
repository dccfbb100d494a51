"""Sending all that a process has to report through one handler."""

import logging
import os
import sys
import threading
from typing import Any

from django.core.exceptions import ImproperlyConfigured

FORMATTERS = {
    "json": {"()": "config.logs.formatters.JsonLines"},
    "text": {"()": "config.logs.formatters.TextLines"},
    "unredacted": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
}

logger = logging.getLogger(__name__)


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
            # A 4xx answer is the client's news, not the operator's.
            "django.request": {"level": "ERROR"},
        },
    }


def keep_handler(**kwargs: Any) -> None:
    """Celery puts its own handlers in place of ours, unless `setup_logging` has a receiver."""


def capture_stray_errors() -> None:
    """Log the uncaught exceptions and the warnings that Python would print in full."""
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: _report(error)
    threading.excepthook = lambda failure: _report(failure.exc_value)
    sys.unraisablehook = lambda failure: _report(failure.exc_value)


def _report(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logger.error("An exception was not caught", exc_info=error)
