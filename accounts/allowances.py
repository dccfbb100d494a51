"""The cap on the model tokens that an account may use in a day."""

import math
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import BigIntegerField, Case, F, QuerySet, When
from django.utils import timezone

from accounts.models import Allowance, User

MOST_DAILY_TOKENS = 10**9


def set_cap(user: User, daily_tokens: int | None) -> None:
    if daily_tokens is None:
        Allowance.objects.filter(user=user).delete()
    else:
        Allowance.objects.update_or_create(user=user, defaults={"daily_tokens": daily_tokens})


def get_cap(user: User) -> int | None:
    return Allowance.objects.filter(user=user).values_list("daily_tokens", flat=True).first()


def count_used(allowance: Allowance) -> int:
    return allowance.used if allowance.day == _get_today() else 0


def is_spent(allowance: Allowance) -> bool:
    return count_used(allowance) >= allowance.daily_tokens


def spend(allowances: QuerySet[Allowance], tokens: int) -> None:
    today = _get_today()
    allowances.update(
        used=Case(
            When(day=today, then=F("used") + tokens), default=tokens, output_field=BigIntegerField()
        ),
        day=today,
    )


def count_seconds_to_renewal() -> int:
    midnight = datetime.combine(_get_today() + timedelta(days=1), time(), UTC)
    return math.ceil((midnight - timezone.now()).total_seconds())


def _get_today() -> date:
    return timezone.now().astimezone(UTC).date()
