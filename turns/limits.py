"""How fast a player may ask for replies, and how many model tokens an account may use."""

from collections.abc import Iterable
from uuid import UUID

from django.conf import settings

from accounts import allowances
from accounts.models import Allowance, User
from accounts.throttling import Throttle
from inference.interface import Finished
from turns.errors import TooMany
from turns.models import Player

# An account, or the id of an adventure, whose owner pays for all who play in it.
Payer = User | UUID


def admit_reply(player: Player, *, may_have_cap: bool = True) -> None:
    if may_have_cap:
        require_tokens(player.adventure_id)
    admit_line(player)


def admit_line(player: Player) -> None:
    """Count a player's message against their rate limit, whether or not it is answered."""
    limit_rate("player-replies", player.pk, settings.PLAYER_CALLS_PER_MINUTE, "This player")


def admit_call(user: User) -> None:
    """Count a call against its token. A player's token doesn't use up its parent's share."""
    if user.grant.player_id:
        limit_rate(
            "player-calls", user.grant.player_id, settings.PLAYER_CALLS_PER_MINUTE, "This player"
        )
    else:
        limit_rate(
            "token-calls", user.grant.token_id, settings.TOKEN_CALLS_PER_MINUTE, "This token"
        )


def limit_rate(name: str, key: object, per_minute: int, who: str) -> None:
    if settings.RATE_LIMITS and (seconds := Throttle(name, f"{per_minute}/minute").spend(key)):
        message = f"{who} is limited to {per_minute} a minute. Try again in {seconds} s."
        raise TooMany(message, retry_after=seconds)


def has_tokens(payer: Payer) -> bool:
    return not any(map(allowances.is_spent, _list_allowances(payer)))


def require_tokens(payer: Payer) -> None:
    if not has_tokens(payer):
        whose = "your account" if isinstance(payer, User) else "this adventure's owner"
        raise TooMany(
            f"Today's model tokens for {whose} are used up. They come back at midnight UTC.",
            retry_after=allowances.count_seconds_to_renewal(),
            code="daily_cap",
        )


def spend_tokens(payer: Payer, calls: Iterable[Finished]) -> None:
    if capped := [allowance.pk for allowance in _list_allowances(payer)]:
        tokens = sum(call.usage.input_tokens + call.usage.output_tokens for call in calls)
        allowances.spend(Allowance.objects.filter(pk__in=capped), tokens)


def _list_allowances(payer: Payer) -> Iterable[Allowance]:
    if isinstance(payer, User):
        return Allowance.objects.filter(user=payer)
    return Allowance.objects.filter(user__adventures=payer)
