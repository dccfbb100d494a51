"""The `hearsay` command, with a scheduled task that never ends."""

import os
from threading import Event

from config.celery import app
from operations.cli import main


@app.task(name="hang")
def hang():
    print("Hanging", flush=True)
    Event().wait()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    app.conf.beat_schedule["hang"] = {"task": "hang", "schedule": 3600}
    main()
