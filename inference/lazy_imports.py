"""Import slow libraries when they are first needed, one thread at a time.

Two threads that enter a package by different modules can each wait for the other. Python then
gives one of them a half-made module, and both imports fail.
"""

import threading
from importlib import import_module

from inference.endpoints import Service

# Hold this around every import that is put off until a thread needs it.
IMPORT_LOCK = threading.RLock()
SDK_MODULES: dict[str, str] = {
    Service.ANTHROPIC: "anthropic.resources.messages",
    Service.OPENAI: "openai.resources.chat.completions.completions",
}


def import_sdk(service: str) -> None:
    """Import a service's SDK ahead of its first call, if it has one. This takes seconds."""
    if service in SDK_MODULES:
        with IMPORT_LOCK:
            import_module(SDK_MODULES[service])
