"""One set of fields for a record, written as JSON or as a line to read."""

from datetime import UTC, datetime
from logging import Formatter, LogRecord
from typing import Any

from django.http import HttpRequest
from pythonjsonlogger.json import JsonFormatter

from config.logs.redaction import describe_error, format_traceback, locate_error, redact_message

HOW_TO_SEE_MORE = "HEARSAY_LOG_FORMAT=unredacted shows messages too, which can hold story text."


def choose_fields(record: LogRecord) -> dict[str, Any]:
    """Return all that may be logged of a record. Its other attributes hold requests and tasks."""
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": redact_message(record),
        "source": f"{record.filename}:{record.lineno}",
        "process": record.process,
        "thread": record.threadName,
    }
    request = getattr(record, "request", None)
    if isinstance(request, HttpRequest) and request.resolver_match:
        # The pattern, because the path itself may hold a link's secret or a player's id.
        fields["route"] = f"{request.method} /{request.resolver_match.route}"
    if isinstance(status := getattr(record, "status_code", None), int):
        fields["status"] = status
    if record.exc_info and (error := record.exc_info[1]):
        fields |= {"error": describe_error(error), "traceback": format_traceback(error)}
        if place := locate_error(error):
            fields["place"] = place
    return fields


class JsonLines(JsonFormatter):
    def format(self, record: LogRecord) -> str:
        return self.serialize_log_record(choose_fields(record))


class TextLines(Formatter):
    def format(self, record: LogRecord) -> str:
        fields = choose_fields(record)
        line = "{time} {level} {logger}: {message}".format_map(fields)
        if "route" in fields:
            line += f" ({fields['route']})"
        if "place" in fields:
            line += f" at {fields['place']}"
        if "traceback" in fields:
            line += f"\n{fields['traceback']}\n{HOW_TO_SEE_MORE}"
        return line
