"""Call the upkeep model. When it can't answer, the caller does the work without it."""

import logging
import time
from uuid import UUID

import regex
from django.conf import settings

from inference.calls import complete
from inference.choice import get_upkeep_model
from inference.interface import Failure, ModelError, Part, Request
from inference.tokens import count_tokens
from memory.upkeep import CATCH_UP_UNAIDED
from prose.cleaning import clean_text
from turns import jobs, limits, usage
from turns.database import release_connection
from turns.models import Job
from turns.replies.generation_settings import measure_room

TIMEOUT_SECONDS = 60
# How long to skip a model that is down, so that every queued job doesn't wait for it.
REST_SECONDS = 60

logger = logging.getLogger(__name__)

_DECLINES = regex.compile(
    r"(?i)\W*(?:(?:I['’]m |I am )?sorry,|I apologi[sz]e|as an AI\b|I (?:can['’]?t|cannot|won['’]t"
    r"|am unable to|['’]m unable to) (?:help|assist|summari[sz]e|comply|provide|continue|do that))"
)
# These are about one request, and say nothing of the next.
_ONE_OFF_FAILURES = (Failure.REFUSAL, Failure.EMPTY, Failure.CONTEXT_OVERFLOW)

_resting_until: dict[str, float] = {}


def ask(
    adventure_id: UUID,
    purpose: str,
    instructions: str,
    material: str,
    *,
    max_tokens: int,
    may_be_cut_off: bool = False,
) -> str | None:
    """Return the model's whole answer. A failed, refused or cut-off one comes back as None."""
    model = get_upkeep_model()
    if model is None or time.monotonic() < _resting_until.get(model.name, 0):
        return None
    if Job.objects.filter(kind=CATCH_UP_UNAIDED, subject=str(adventure_id)).exists():
        return None
    if not limits.has_tokens(adventure_id):
        return None
    # A server may cut a prompt that is too long, and a summary of half of it would look whole.
    if (room := measure_room(model)) and count_tokens(instructions + material) + max_tokens > room:
        return None
    request = Request(
        instructions,
        (Part(material),),
        max_tokens,
        timeout_seconds=min(TIMEOUT_SECONDS, settings.MODEL_TIMEOUT_SECONDS),
        background=True,
    )
    jobs.release_others()
    release_connection()
    try:
        call = complete(model, request)
    except ModelError as error:
        logger.warning("Upkeep goes on without its model: %s", error)
        if error.failure not in _ONE_OFF_FAILURES:
            _resting_until[model.name] = time.monotonic() + REST_SECONDS
        return None
    usage.record_calls(adventure_id, [call], purpose=purpose)
    text = clean_text(call.text).strip()
    return (
        None if (call.cut_off and not may_be_cut_off) or not text or _DECLINES.match(text) else text
    )
