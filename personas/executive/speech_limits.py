"""Limit how often characters speak unprompted. All characters share one player's limits."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from personas.executive.tick_choice import AWAY_SECONDS
from personas.models import Attention, Talk
from personas.muting import is_muted
from turns import limits, log
from turns.models import Attempt, Conversation, ModelCall, Player, Turn

PURPOSE = "initiative"
# A page that is open says so more often than this.
HERE_FOR = timedelta(seconds=40)
TYPING_FOR = timedelta(seconds=30)
LINE_LEASE = timedelta(minutes=3)
AWAY_FOR = timedelta(seconds=AWAY_SECONDS)
MOST_LINES = 2


def mark_present(
    player: Player, viewing: Conversation, *, opened: bool, typing: bool | None
) -> None:
    """Note that a player has a conversation on screen.

    Opening the page resets the limits, and so does coming back to it after some time away.
    """
    now = timezone.now()
    changes: dict[str, object] = {"viewing": viewing, "here_until": now + HERE_FOR}
    # None leaves it unchanged, so that an idle tab doesn't override the one being typed in.
    if typing is not None:
        changes["typing_until"] = now + TYPING_FOR if typing else None
    if opened:
        changes |= {"lines_said": 0, "goodbye_said": False}
    else:
        back = Attention.objects.filter(player=player, here_until__lte=now + HERE_FOR - AWAY_FOR)
        back.update(lines_said=0, goodbye_said=False)
    if not Attention.objects.filter(player=player).update(**changes):
        Attention.objects.update_or_create(player=player, defaults=changes)


def leave(player_id: int) -> None:
    """Note when the player went. A page that says so again doesn't make it later."""
    get_attending().filter(player=player_id).update(here_until=timezone.now(), typing_until=None)


def end_silence(player_id: int) -> None:
    """Reset the limits of a player who was bidden goodbye, went away, and is back."""
    parted = Attention.objects.filter(player=player_id, goodbye_said=True)
    parted.update(lines_said=0, goodbye_said=False)


def get_attending() -> QuerySet[Attention]:
    return Attention.objects.filter(here_until__gt=timezone.now())


def lock_attention(player: Player) -> Attention:
    """Lock and return the player's `Attention`, reset if they have acted since."""
    attention, _ = Attention.objects.select_for_update().get_or_create(player=player)
    if (action_id := find_last_action(player.pk)) != attention.silent_since:
        attention.silent_since, attention.lines_said, attention.goodbye_said = action_id, 0, False
    return attention


def find_last_action(player_id: int) -> int | None:
    return next((pk for pk, _ in _read_last_action(player_id)), None)


def has_acted_within(player_id: int, seconds: float) -> bool:
    since = timezone.now() - timedelta(seconds=seconds)
    return any(at > since for _, at in _read_last_action(player_id))


def _read_last_action(player_id: int) -> QuerySet[Turn, Any]:
    spoken = Turn.objects.filter(player=player_id, mode__in=Turn.ACTION_MODES)
    return spoken.exclude(mode=Turn.Mode.OBSERVED).order_by("-pk").values_list("pk", "at")[:1]


def is_busy(attention: Attention, talk: Talk) -> bool:
    """Say whether the player is typing or being spoken to, which a goodbye must wait for too."""
    now = timezone.now()
    if any(until and until > now for until in (attention.typing_until, attention.speaking_until)):
        return True
    writing = Attempt.objects.filter(status=Attempt.Status.WRITING, leased_until__gt=now)
    return (
        writing.filter(player=talk.player_id) | writing.filter(conversation=talk.conversation_id)
    ).exists()


def may_speak(attention: Attention, talk: Talk, *, calls_per_hour: int, goodbye: bool) -> bool:
    if attention.goodbye_said or (not goodbye and attention.lines_said >= MOST_LINES):
        return False
    if is_muted(talk.conversation, talk.character):
        return False
    # A new turn would take away the player's Redo.
    if log.find_redoable(talk.conversation_id):
        return False
    return not _is_shared_silence_full(talk) and has_calls_left(
        talk.character.adventure_id, calls_per_hour
    )


def _is_shared_silence_full(talk: Talk) -> bool:
    """Players who share a conversation read each other's lines, so they share its limit too."""
    if talk.conversation.audience == talk.player.audience:
        return False
    latest = log.get_path(talk.conversation).reverse().values_list("unprompted", "at")[:MOST_LINES]
    since = timezone.now() - AWAY_FOR
    if sum(unprompted and at > since for unprompted, at in latest) < MOST_LINES:
        return False
    others = Talk.objects.filter(conversation=talk.conversation_id).exclude(player=talk.player_id)
    return others.exists()


def has_calls_left(adventure_id: UUID, calls_per_hour: int) -> bool:
    """Say whether the adventure can afford one more line that nobody asked for."""
    now = timezone.now()
    if not limits.has_tokens(adventure_id):
        return False
    calls = ModelCall.objects.filter(adventure=adventure_id, purpose=PURPOSE)
    under_way = Attention.objects.filter(player__adventure=adventure_id, speaking_until__gt=now)
    return (
        calls.filter(at__gt=now - timedelta(hours=1)).count() + under_way.count() < calls_per_hour
    )


def reserve_remark(attention: Attention, *, goodbye: bool) -> None:
    """Count a remark against the limit and take its lease, before it is written."""
    attention.goodbye_said = goodbye
    attention.lines_said += not goodbye
    attention.speaking_until = timezone.now() + LINE_LEASE
    attention.save()


def release_remark(player_id: int) -> None:
    Attention.objects.filter(player=player_id).update(speaking_until=None)


def is_overtaken(attention: Attention) -> bool:
    """Say whether the player has acted, or begun to type, since the remark was reserved."""
    # An erasure cancels the reservation too, since the line may quote what was erased.
    held = Attention.objects.filter(pk=attention.pk, speaking_until__isnull=False)
    quiet = held.exclude(typing_until__gt=timezone.now())
    return find_last_action(attention.player_id) != attention.silent_since or not quiet.exists()
