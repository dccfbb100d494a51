"""Accept a Continue in a private or group chat: a character speaks, with no line from the player.

It is stored as in the story, so what it brings is undone, retried and stopped as any reply is.
"""

from django.utils import timezone

from adventures.models import Adventure
from adventures.play.speaker_choice import choose_speaker
from memory import bank
from personas.conversations import list_chat_characters, list_witnesses
from personas.models import Character
from personas.muting import list_unmuted
from prose.messages import gettext_noop
from turns import log
from turns.database import atomic_with_retry
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Player, Turn
from turns.replies import attempts, request_ids
from turns.replies.request_ids import Accepted


def continue_group(
    chat: Conversation, player: Player, *, to: str | None, request_id: str | None
) -> Accepted:
    """Call on the character `to`, or else on whoever has most reason to answer the last line."""
    company = list_chat_characters(chat.pk)
    if to is None:
        speaker = _choose_next(chat, list_unmuted(chat, company))
    elif named := [each for each in company if each.persona.slug == to]:
        speaker = named[0]
    else:
        raise Invalid("to", f"This group has no character {to}.")
    return call_on(chat, speaker, player, request_id=request_id, to=to)


@atomic_with_retry
def call_on(
    chat: Conversation,
    character: Character,
    player: Player,
    *,
    request_id: str | None,
    to: str | None = None,
) -> Accepted:
    """Store the request. The same one again, with the same `to`, gives the same turn."""
    turn = Turn(
        mode=Turn.Mode.CONTINUE,
        speaker=str(player),
        player=player,
        character=character,
        audience=chat.audience,
    )
    request_ids.mark_request(turn, request_id, {"mode": turn.mode, "to": to})
    chat = log.lock(chat.pk)
    if repeat := request_ids.accept_repeat(chat, player, turn):
        return repeat
    attempts.require_idle(chat, player)
    bank.record_turns(chat, [turn], list_witnesses(chat, character))
    Adventure.objects.filter(pk=chat.adventure_id).update(played_at=timezone.now())
    return Accepted(turn, attempts.begin(chat, player, turn))


def _choose_next(chat: Conversation, free: list[Character]) -> Character:
    """Nobody answers their own line, unless there is nobody else."""
    if not free:
        raise Conflict(gettext_noop("Everyone here is muted. Call on one of them, or unmute them."))
    last = log.get_path(chat).exclude(text="").last()
    if last is None:
        return choose_speaker(chat, free, "", depth=0)
    others = [each for each in free if last.is_action or each.pk != last.character_id]
    return choose_speaker(chat, others or free, last.text, depth=last.depth)
