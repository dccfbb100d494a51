"""How fast a player may ask for replies, and how many model tokens an account may use."""

from collections.abc import Iterable
from uuid import UUID

from django.conf import settings

from accounts import allowances
from accounts.models import Allowance, User
from accounts.throttling import Throttle
from inference.interface import Finished
from prose.messages import gettext_noop
from turns.errors import TooMany
from turns.models import Player

COPIES_PER_MINUTE = 20
FRAMES_PER_MINUTE = 600

# An account, or the id of an adventure, whose owner pays for all who play in it.
Payer = User | UUID


def admit_reply(player: Player, *, may_have_cap: bool = True) -> None:
    if may_have_cap:
        require_tokens(player.adventure_id)
    admit_line(player)


def admit_line(player: Player) -> None:
    """Count a player's message against their rate limit, whether or not it is answered."""
    limit_rate("player-replies", player.pk, settings.PLAYER_CALLS_PER_MINUTE, "This player")


def admit_help(player: Player) -> None:
    """Count a request for suggestions. It may come from a player who isn't stored yet."""
    require_tokens(player.adventure_id)
    asker = f"{player.adventure_id}.{player.pk}"
    limit_rate("player-help", asker, settings.PLAYER_CALLS_PER_MINUTE, "This player")


def admit_call(user: User) -> None:
    """Count a call against its token or account. A player's token has a share of its own."""
    if user.grant.player_id:
        limit_rate(
            "player-calls", user.grant.player_id, settings.PLAYER_CALLS_PER_MINUTE, "This player"
        )
    elif user.grant.token_id is None:
        limit_rate("session-calls", user.pk, settings.TOKEN_CALLS_PER_MINUTE, "This account")
    else:
        limit_rate(
            "token-calls", user.grant.token_id, settings.TOKEN_CALLS_PER_MINUTE, "This token"
        )


def admit_copy(user: User) -> None:
    """Count a session's fork or copy of a world. A token has only its limit on calls."""
    if user.grant.token_id is None:
        limit_rate("copies", user.pk, COPIES_PER_MINUTE, "Making copies")


def admit_frame(user: User, socket_name: str) -> None:
    """Count a frame. An account's pages share a limit, and each of a game's sockets has its own."""
    sender = socket_name if user.grant.token_id else user.pk
    limit_rate("frames", sender, FRAMES_PER_MINUTE, "This socket")


def limit_rate(name: str, key: object, per_minute: int, who: str) -> None:
    if settings.RATE_LIMITS and (seconds := Throttle(name, f"{per_minute}/minute").spend(key)):
        message = gettext_noop(
            "%(who)s is limited to %(per_minute)s a minute. Try again in %(seconds)s s."
        ) % {"who": who, "per_minute": per_minute, "seconds": seconds}
        raise TooMany(message, retry_after=seconds)


def has_tokens(payer: Payer) -> bool:
    return not any(map(allowances.is_spent, _list_allowances(payer)))


def require_tokens(payer: Payer) -> None:
    if not has_tokens(payer):
        whose = "your account" if isinstance(payer, User) else "this adventure's owner"
        raise TooMany(
            gettext_noop(
                "Today's model tokens for %(whose)s are used up. They come back at midnight UTC."
            )
            % {"whose": whose},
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
