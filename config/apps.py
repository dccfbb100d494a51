from importlib import import_module

from celery.signals import setup_logging
from django.apps import AppConfig

from config.logs.setup import keep_handler


class HearsayConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        # Shared tasks must find this project's Celery app, whichever command sends them.
        import_module("config.celery")
        setup_logging.connect(keep_handler)
