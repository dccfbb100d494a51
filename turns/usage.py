"""Counting the tokens that an adventure has used."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Sum

from inference.interface import Finished
from metrics.series import TOKENS
from turns import limits
from turns.models import ModelCall


def record_calls(
    adventure_id: UUID,
    calls: Sequence[Finished],
    *,
    purpose: str,
    player_id: int | None = None,
    may_have_cap: bool = True,
) -> None:
    ModelCall.objects.bulk_create(
        ModelCall(
            adventure_id=adventure_id,
            player_id=player_id,
            purpose=purpose,
            model=call.model,
            input_tokens=call.usage.input_tokens,
            output_tokens=call.usage.output_tokens,
            cached_tokens=call.usage.cached_tokens,
        )
        for call in calls
    )
    if may_have_cap:
        limits.spend_tokens(adventure_id, calls)
    transaction.on_commit(partial(_count_tokens, calls, purpose))


def _count_tokens(calls: Sequence[Finished], purpose: str) -> None:
    for call in calls:
        TOKENS.add(call.usage.input_tokens, call.model, purpose, "input")
        TOKENS.add(call.usage.output_tokens, call.model, purpose, "output")
        TOKENS.add(call.usage.cached_tokens, call.model, purpose, "cached")


def sum_usage(adventure_id: UUID) -> dict[str, int]:
    return ModelCall.objects.filter(adventure=adventure_id).aggregate(
        calls=Count("pk"),
        input_tokens=Sum("input_tokens", default=0),
        output_tokens=Sum("output_tokens", default=0),
        cached_tokens=Sum("cached_tokens", default=0),
    )
