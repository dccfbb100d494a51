"""Daphne, in this process."""

from collections.abc import Callable
from typing import Any

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.core.management import CommandError

from config.asgi import application

WAITING_CONNECTIONS = 1024


class WebServer(Server):
    """Serves until Ctrl-C or SIGTERM, and calls `on_listening` with the port that it got."""

    def __init__(self, host: str, port: int, on_listening: Callable[[int], None]) -> None:
        [endpoint] = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            application,
            endpoints=[f"{endpoint}:backlog={WAITING_CONNECTIONS}"],
            ready_callable=lambda: on_listening(self.listening_addresses[0][1]),
        )
        self.address = f"{host}:{port}"
        self.listen_failure: Exception | None = None

    def listen_error(self, failure: Any) -> None:
        self.listen_failure = getattr(failure.value, "socketError", failure.value)
        self.stop()

    def run(self) -> None:
        super().run()
        if self.listen_failure:
            raise CommandError(
                f"Can't listen on {self.address} ({self.listen_failure}). "
                "Choose another --port or --host."
            )
