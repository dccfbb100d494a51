"""Run `manage.py`, and note every thread's SQL statements in a file for as long as it exists.

    python statement_log.py LOG MANAGE_PY ARGUMENT...

It imports nothing of Hearsay's, so it fits any release. See `tests.counted_server`.
"""

import json
import runpy
import sys
import threading
import traceback
from pathlib import Path

from celery import current_task
from celery.signals import before_task_publish
from django.db.backends.signals import connection_created

scheduled_task_ids = set()


def note_if_scheduled(headers, **kwargs):
    modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
    if log.exists() and "celery.beat" in modules:
        scheduled_task_ids.add(headers["id"])


def find_cause():
    if current_task:
        return "clock" if current_task.request.id in scheduled_task_ids else "jobs"
    return "clock" if isinstance(threading.current_thread(), threading.Timer) else "request"


def note_statement(execute, sql, params, many, context):
    if log.exists():
        with log.open("a", encoding="utf-8") as file:
            file.write(json.dumps([find_cause(), sql]) + "\n")
    return execute(sql, params, many, context)


def watch_connection(connection, **kwargs):
    if note_statement not in connection.execute_wrappers:
        connection.execute_wrappers.append(note_statement)


if __name__ == "__main__":
    log, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    before_task_publish.connect(note_if_scheduled)
    connection_created.connect(watch_connection)
    runpy.run_path(sys.argv[0], run_name="__main__")
