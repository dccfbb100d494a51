"""Wording a record's message without the data that was put into it.

Hearsay's own log calls pass ids and names, and an exception as itself, never as its text. A
library's may pass anything, so only their numbers and exceptions are shown.
"""

import re
from collections.abc import Mapping
from http.client import responses
from logging import LogRecord

from config.logs.errors import OWN_PACKAGES, describe_error

WITHHELD = "[withheld]"
# Celery's fields for a task's name and id, and for how it ended.
HARMLESS_FIELDS = {"name", "id", "description"}

# Where a library has filled in its message itself, data comes after a colon, quote or bracket.
_OPENING_WORDS = re.compile(r"[\w ,.-]*")
_PLACE_OF_WARNING = re.compile(r".*?:\d+: \w+|")
_CREDENTIAL = re.compile(r"\b(?:hsp?_|hf_|sk-)[\w.-]{16,}|(?<=://)[^/\s]*(?=@)")


def word_message(record: LogRecord) -> str:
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
