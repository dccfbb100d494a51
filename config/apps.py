from importlib import import_module

from django.apps import AppConfig


class HearsayConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        # Shared tasks must find this project's Celery app, whichever command sends them.
        import_module("config.celery")
