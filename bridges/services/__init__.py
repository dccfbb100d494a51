"""One module for each chat service. It names its subclass of `Service` as `SERVICE`.

A module is imported only when a bridge needs it, so it may import its library at the top.
"""

import pkgutil
from importlib import import_module

from bridges.interface import Service


def list_services() -> list[str]:
    """Return what `Bridge.service` may be. No service is imported for it."""
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load_service(name: str) -> type[Service]:
    """Import a service. That can take seconds, so call it off the event loop."""
    return import_module(f"{__name__}.{name}").SERVICE
