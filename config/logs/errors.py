"""Describing an exception without its message, which may quote a row, a prompt or a key."""

import os
import socket
import ssl
import traceback
from collections.abc import Iterator

from pydantic import ValidationError

from inference.interface import ModelError

# Their messages name only parts of the program.
ABOUT_CODE = (AttributeError, ImportError, NameError)


def describe_error(error: BaseException) -> str:
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    facts = ", ".join(_list_facts(error))
    return f"{name}: {facts}" if facts else name


def format_traceback(error: BaseException) -> str:
    """Return what Python would print, with each exception's description for its message."""
    return "\nwhich came of:\n".join(
        f"{describe_error(each)}\n{''.join(traceback.format_tb(each.__traceback__))}".rstrip()
        for each in _walk(error, set())
    )


def _walk(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _walk(member, seen)
    yield from _walk(error.__cause__ if error.__suppress_context__ else error.__context__, seen)


def _list_facts(error: BaseException) -> list[str]:
    match error:
        case ModelError():
            return [error.failure, error.without_quotation]
        case ValidationError():
            return [error.title, *sorted({problem["type"] for problem in error.errors()})]
        case ssl.SSLError() | socket.gaierror():
            # Their numbers are not the system's, and their words are fixed.
            return [error.strerror] if error.strerror else []
        case OSError(errno=int(number)) if number > 0:
            return [os.strerror(number)]
        case _ if isinstance(error, ABOUT_CODE):
            return [str(error)]
    postgres = getattr(error, "diag", None)
    facts = [
        getattr(postgres, name, None) for name in ("sqlstate", "table_name", "constraint_name")
    ]
    return [fact for fact in (*facts, getattr(error, "sqlite_errorname", None)) if fact]
