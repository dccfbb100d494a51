"""Describing an exception without its message, which may quote a row, a prompt or a key."""

import os
import re
import socket
import ssl
import traceback
from collections.abc import Iterator

from pydantic import ValidationError

from inference.interface import ModelError

# Their messages name only parts of the program.
ABOUT_CODE = (AttributeError, ImportError, NameError)
# Python's and SQLite's own wordings that have no place for a value.
_WORDED_WITHOUT_DATA = re.compile(
    r"'\w+' object (is not|does not support) [a-z ]+|[a-z]+ index out of range"
    r"|unsupported operand type\(s\) for \S+ '\w+' and '\w+'"
    r"|'\W+' not supported between instances of '\w+' and '\w+'"
    r"|[\w.<>]+\(\) missing \d+ required [\w ,:'-]+"
    r"|(not enough|too many) values to unpack \(expected \d+(, got \d+)?\)"
    r"|no such table: \w+|Event loop is closed|can't start new thread"
    r"|cannot schedule new futures after (interpreter )?shutdown"
)
OWN_PACKAGES = {
    *("accounts", "adventures", "config", "inference", "memory"),
    *("metrics", "personas", "prose", "turns"),
}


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


def locate_error(error: BaseException) -> str:
    """Return the last line of Hearsay's own code that the exception passed through, or ""."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] in OWN_PACKAGES:
            place = f"{module}:{line} in {frame.f_code.co_name}"
    return place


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
        case BaseException(args=[str(message)]) if _WORDED_WITHOUT_DATA.fullmatch(message):
            return [message]
    postgres = getattr(error, "diag", None)
    facts = [
        getattr(postgres, name, None) for name in ("sqlstate", "table_name", "constraint_name")
    ]
    return [fact for fact in (*facts, getattr(error, "sqlite_errorname", None)) if fact]
