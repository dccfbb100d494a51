"""The ASGI application: static files, Django's views, and sockets."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django_application = get_asgi_application()

# These need Django's apps, which the line above loads.
from bridges.dial_in import open_socket  # noqa: E402
from config.middleware import build_static_application  # noqa: E402
from config.proxy import ForwardingMiddleware  # noqa: E402
from config.socket_auth import SocketAuthMiddleware  # noqa: E402
from web.consumers import websocket_urlpatterns  # noqa: E402


def route(pattern: str, target: Any) -> Any:
    """`re_path` for an ASGI application, where Django's types expect a view."""
    return re_path(pattern, target)


pages = URLRouter([route("^static/", build_static_application()), route("", django_application)])
socket_routes: list[Any] = [*websocket_urlpatterns, route("", WebsocketDenier.as_asgi())]

protocols = ProtocolTypeRouter(
    {
        "http": pages,
        "websocket": URLRouter(
            [
                # A bridge's token is no account's.
                route(r"^ws/bridges/(?P<service>\w+)/?$", open_socket),
                route("", SocketAuthMiddleware(URLRouter(socket_routes))),
            ]
        ),
    }
)
application = ForwardingMiddleware(protocols)
