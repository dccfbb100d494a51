"""The door for a service that opens a socket to Hearsay. Its token says which bridge it is for."""

import asyncio
from typing import Any

from channels.security.websocket import WebsocketDenier

from bridges import selectors, services
from turns.database import run_in_db_thread


async def open_socket(scope: Any, receive: Any, send: Any) -> None:
    name = scope["url_route"]["kwargs"]["service"]
    header = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
    token = header.partition(" ")[2].strip()
    consumer: Any = WebsocketDenier()
    if bridge := await run_in_db_thread(selectors.find_by_token, name, token):
        service = await asyncio.to_thread(services.load_service, name)
        if service.dials_in:
            consumer = service.make_consumer()
    await consumer(scope | {"bridge": bridge}, receive, send)
