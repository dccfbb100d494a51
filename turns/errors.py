"""Errors whose messages are shown to the player, by one handler in each API, page or socket."""

from http import HTTPStatus

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, InterfaceError, InternalError, OperationalError

from prose.messages import gettext_noop

# For a database that is down, locked or out of space.
# PostgreSQL calls some failed writes internal, and a closed connection is an `InterfaceError`.
OUTAGES = (OperationalError, InternalError, InterfaceError)
NO_DATABASE = "no_database"
NO_DATABASE_DETAIL = gettext_noop(
    "The server's database is unavailable, or its disk is full. Try again shortly."
)
NO_DATABASE_RETRY_SECONDS = 5
FOREIGN_KEY_SQLSTATE = "23503"


class Refused(Exception):
    """What was asked can't be done, and nothing was changed."""

    status = HTTPStatus.BAD_REQUEST
    code = "refused"
    # In seconds, where waiting is all that is needed.
    retry_after: int | None = None


class Invalid(Refused):
    code = "invalid"

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Missing(Refused):
    status = HTTPStatus.NOT_FOUND
    code = "not_found"


class Conflict(Refused):
    status = HTTPStatus.CONFLICT
    code = "conflict"


class ReplyInProgress(Conflict):
    code = "reply_in_progress"
    retry_after = 1

    def __init__(self) -> None:
        super().__init__(
            gettext_noop("A reply is still being written. Wait for it, or stop it first.")
        )


class Vanished(Conflict):
    def __init__(self) -> None:
        super().__init__(
            gettext_noop("Something that this needs has just been erased or deleted. Try again.")
        )


class Unavailable(Refused):
    status = HTTPStatus.SERVICE_UNAVAILABLE

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Forbidden(Refused):
    status = HTTPStatus.FORBIDDEN
    code = "forbidden"


class TooMany(Refused):
    status = HTTPStatus.TOO_MANY_REQUESTS

    def __init__(self, message: str, *, retry_after: int, code: str = "rate_limited") -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.code = code


def is_vanished_row(error: Exception) -> bool:
    """Say whether the error comes of using a row that was deleted after it had been read."""
    if not isinstance(error, IntegrityError):
        return isinstance(error, ObjectDoesNotExist)
    return (
        getattr(error.__cause__, "sqlstate", None) == FOREIGN_KEY_SQLSTATE
        or getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_CONSTRAINT_FOREIGNKEY"
    )
