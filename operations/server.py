"""Run Daphne in this process, and preload what the first reply would otherwise wait for."""

import asyncio
import gc
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from channels.routing import get_default_application
from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server, twisted_loop
from django.core.management import CommandError
from twisted.internet.defer import Deferred

from inference.choice import get_story_model
from inference.interface import get_window
from inference.lazy_imports import import_sdk
from operations.request_bodies import BODY_FILE, BodyFileMiddleware, LimitedFactory
from prose.date_phrases import load_vocabulary
from prose.words import load_common_words
from turns.database import release_connection

WAITING_CONNECTIONS = 1024
TIDYING_SECONDS = 4

# Collect garbage little and often: a pass over 20,000 objects holds an action up for 20 ms.
COLLECTION_THRESHOLDS = (2_000, 2, 40)
# After each of its many small queries, an action may wait this long for a thread that does upkeep.
THREAD_SWITCH_SECONDS = 0.001


class WebServer(Server):
    """Serves until Ctrl-C or SIGTERM, and calls `on_listening` with the port that it got."""

    def __init__(self, host: str, port: int, on_listening: Callable[[int], None]) -> None:
        [endpoint] = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            BodyFileMiddleware(get_default_application()),
            endpoints=[f"{endpoint}:backlog={WAITING_CONNECTIONS}"],
            ready_callable=lambda: on_listening(self.listening_addresses[0][1]),
        )
        self.address = f"{host}:{port}"
        self.listen_failure: Exception | None = None
        self.companions: list[asyncio.Task[None]] = []

    def run_beside(self, work: Coroutine[Any, Any, None]) -> None:
        """Run it on the server's event loop. At shutdown it is cancelled, and may tidy up."""
        self.companions.append(twisted_loop.create_task(work))

    def kill_all_applications(self) -> Any:
        for task in self.companions:
            task.cancel()
        applications = super().kill_all_applications()
        if not self.companions:
            return applications
        tidying = twisted_loop.create_task(asyncio.wait(self.companions, timeout=TIDYING_SECONDS))
        return Deferred.fromFuture(tidying).addBoth(lambda _: applications)

    def listen_success(self, port: Any) -> None:
        # Daphne has no setting for its class of request.
        port.factory.doStop()
        port.factory = self.http_factory = LimitedFactory(self)
        port.factory.doStart()
        super().listen_success(port)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        body_file = getattr(protocol, "body_file", None)
        return super().create_application(protocol, scope | {BODY_FILE: body_file})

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


def warm_up() -> None:
    model = get_story_model()
    release_connection()
    if not model.built_in:
        get_window(model)
    load_common_words()
    load_vocabulary()
    import_sdk(model.name.partition(":")[0])
    # A full collection would otherwise walk every module, in the middle of someone's action.
    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
