"""Wiring: settings, URLs, ASGI, Celery, middleware and logging."""

import old_names  # noqa: F401
