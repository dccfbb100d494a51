"""The Celery app, which runs upkeep."""

from typing import Any

from celery import Celery
from celery.signals import task_postrun
from django.apps import apps
from django.db import connection

# Celery's Django fix-up would put the working folder on the import path, and reopen
# SQLite for every task.
app = Celery("hearsay", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()


@task_postrun.connect
def release_connection(task: Any, **kwargs: Any) -> None:
    """Hand a worker thread's PostgreSQL connection back to the pool."""
    if connection.vendor == "postgresql" and not task.request.is_eager:
        connection.close()
