"""What a bridge's owner is told of its failures, and how long to wait after one."""

from uuid import UUID

from django.utils import timezone

from bridges.interface import ServiceError
from bridges.models import Bridge
from prose.cleaning import clean_text

ERROR_CHARACTERS = 500
FIRST_PAUSE_SECONDS = 0.5
# The longest pause is 64 s.
MOST_DOUBLINGS = 7


def explain(error: BaseException, token: str) -> str:
    """Describe a failure without the token, which a library's own messages may well hold."""
    if not isinstance(error, ServiceError):
        return f"The connection to the service failed ({type(error).__name__})."
    return str(error).replace(token, "[token]") if token else str(error)


def note_error(bridge_id: UUID, reason: str) -> None:
    reason = clean_text(reason)[:ERROR_CHARACTERS]
    Bridge.objects.filter(pk=bridge_id).update(last_error=reason, last_error_at=timezone.now())


def find_back_off(failures: int) -> float:
    """Return the seconds to wait after so many failures in a row."""
    return FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, MOST_DOUBLINGS)
