"""The Celery app, which runs upkeep."""

from typing import Any

from celery import Celery
from celery.signals import task_postrun
from django.apps import apps
from django.conf import settings

from turns.database import release_connection

# Celery's Django fix-up would put the working folder on the import path, and reopen
# SQLite for every task.
app = Celery("hearsay", fixups=[])
app.add_defaults(lambda: settings.CELERY)
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()


@task_postrun.connect
def finish_task(**kwargs: Any) -> None:
    release_connection()
