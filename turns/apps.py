from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class TurnsConfig(AppConfig):
    name = "turns"

    def ready(self) -> None:
        # Each app's job handlers, and its receivers of the log's signals.
        autodiscover_modules("tasks")
        autodiscover_modules("receivers")
