"""Describe exceptions and log messages without their data, which may hold a prompt or a key.

Hearsay's own log calls pass ids and names, and an exception as itself, never as its text. A
library's may pass anything, so only their numbers and exceptions are shown.
"""

import os
import re
import socket
import ssl
import traceback
from collections.abc import Iterator, Mapping
from http.client import responses
from logging import LogRecord

from pydantic import ValidationError

from inference.interface import ModelError

# Their messages name only parts of the program.
ABOUT_CODE = (AttributeError, ImportError, NameError)
# Python's and SQLite's own messages that never contain a value.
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
    *("accounts", "adventures", "api", "config", "exchange", "inference", "memory", "metrics"),
    *("moderation", "old_names", "operations", "personas", "prose", "studio", "turns", "web"),
    "bridges",
}


WITHHELD = "[withheld]"
# Celery's fields for a task's name and id, and for how it ended.
HARMLESS_FIELDS = {"name", "id", "description"}

# Where a library has filled in its message itself, data comes after a colon, quote or bracket.
_OPENING_WORDS = re.compile(r"[\w ,.-]*")
_PLACE_OF_WARNING = re.compile(r".*?:\d+: \w+|")
_CREDENTIAL = re.compile(r"\b(?:hsp?_|hf_|sk-)[\w.-]{16,}|(?<=://)[^/\s]*(?=@)")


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


def redact_message(record: LogRecord) -> str:
    return _CREDENTIAL.sub(WITHHELD, _fill_in(record))


def _fill_in(record: LogRecord) -> str:
    if isinstance(record.msg, BaseException):
        return describe_error(record.msg)
    if record.name == "django.request" and (status := getattr(record, "status_code", None)):
        # Django's own wording is made of two values, of which one is the path.
        return f"Answered {status} {responses.get(status, '')}".strip()
    is_own = record.name.partition(".")[0] in OWN_PACKAGES
    template = str(record.msg)
    if record.name == "py.warnings":
        return _match(_PLACE_OF_WARNING, record.getMessage())
    if not record.args:
        return template if is_own else _match(_OPENING_WORDS, template)
    try:
        if isinstance(record.args, Mapping):
            return template % {
                name: _show(value, is_own or name in HARMLESS_FIELDS)
                for name, value in record.args.items()
                if f"%({name})" in template
            }
        return template % tuple(_show(value, is_own) for value in record.args)
    except (TypeError, ValueError, KeyError):
        return _match(_OPENING_WORDS, template)


def _show(value: object, is_harmless: bool) -> object:
    if isinstance(value, BaseException):
        return describe_error(value)
    return value if is_harmless or isinstance(value, int | float | None) else WITHHELD


def _match(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0].strip() if found else ""
