"""Link a game's player id to an account's player, or unlink it."""

from django.utils import timezone

from accounts.throttling import Throttle
from moderation.identity import link_codes
from moderation.identity.merge_players import merge_players
from prose.messages import gettext_noop
from turns.database import atomic_with_retry
from turns.errors import Conflict, Invalid, Missing, TooMany
from turns.models import Alias, Attempt, Player
from turns.replies import attempts

GUESSES_OF_A_SENDER = Throttle("link-sender", "5/10 minutes")
# A guesser can send each try under a new id.
GUESSES_IN_AN_ADVENTURE = Throttle("link-adventure", "30/minute")

LINKED = gettext_noop(
    "Linked. From now on the characters here know you and your account as one person."
)
UNLINKED = (
    "Unlinked. From now on that id is a stranger to the characters. All that was said under it "
    "until now stays with your account: the chats, memories, notebooks, feelings and groups."
)


def redeem_code(sender: Player, text: str, *, field: str = "text") -> Player:
    """Link the sender of a private message to the account whose code it holds, and return that."""
    tries = {
        GUESSES_OF_A_SENDER: (
            sender.adventure_id,
            sender.called or sender.external_id or sender.pk,
        ),
        GUESSES_IN_AN_ADVENTURE: sender.adventure_id,
    }
    if seconds := max(throttle.get_wait(key) for throttle, key in tries.items()):
        message = f"Too many wrong link codes were sent. Try again in {seconds} s."
        raise TooMany(message, retry_after=seconds)
    if account := _link(sender, link_codes.find_codes(text)[0], field):
        return account
    for throttle, key in tries.items():
        throttle.spend(key)
    raise Invalid(field, gettext_noop("That link code is wrong, used or too old. Get a new one."))


def list_links(player: Player) -> list[str]:
    return list(player.aliases.order_by("pk").values_list("external_id", flat=True))


@atomic_with_retry
def unlink(player: Player, external_id: str) -> None:
    """Detach the id from the account. What was merged stays merged."""
    if not player.aliases.filter(external_id=external_id).delete()[0]:
        raise Missing("That id isn't linked to your account in this adventure.")
    # A player token names its player's row, so a new row ends those that were minted for the id.
    for attempt in Attempt.objects.filter(player=player, status=Attempt.Status.WRITING):
        attempts.fail(attempt, attempts.Interrupted())
    Player.objects.filter(pk=player.pk).update(user=None, external_id="")
    successor = Player.objects.create(
        adventure_id=player.adventure_id,
        user_id=player.user_id,
        external_id=player.external_id,
        name=str(player),
    )
    merge_players(player, into=successor)


@atomic_with_retry
def _link(sender: Player, code: str, field: str) -> Player | None:
    valid = link_codes.get_stored([code]).filter(
        expires_at__gt=timezone.now(),
        player__adventure=sender.adventure_id,
        player__user__is_active=True,
    )
    if (stored := valid.select_for_update(of=["self"]).first()) is None:
        return None
    account = stored.player
    if sender.user_id and not sender.called:
        raise Invalid(field, "Send this code from the game or bot that you want to link.")
    if sender != account:
        if sender.user_id:
            raise Conflict("This id is linked to another account. Unlink it there first.")
        ids = {sender.external_id, *list_links(sender)} - {""}
        merge_players(sender, into=account)
        Alias.objects.bulk_create(
            [Alias(adventure_id=account.adventure_id, player=account, external_id=i) for i in ids],
            ignore_conflicts=True,
        )
    stored.delete()
    return account
