"""Refusals. Each door has one handler that shows their messages to the player."""

from http import HTTPStatus


class Refused(Exception):
    """What was asked can't be done, and nothing was changed."""

    status = HTTPStatus.BAD_REQUEST
    code = "refused"


class Invalid(Refused):
    code = "invalid"

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Conflict(Refused):
    status = HTTPStatus.CONFLICT
    code = "conflict"


class ReplyInProgress(Conflict):
    code = "reply_in_progress"

    def __init__(self) -> None:
        super().__init__("A reply is still being written. Wait for it, or stop it first.")
