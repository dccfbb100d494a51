"""Saying a line in a group chat, and settling who answers it, if anyone does."""

from random import Random

from django.utils import timezone

from adventures.groups.addressing import find_addressee
from adventures.models import Adventure
from memory import bank
from personas.conversations import Meeting, list_company
from personas.dialogue import listening
from personas.executive import joining, manners
from personas.models import Character, GroupChat
from turns import limits, log
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Player, Turn
from turns.replies import attempts, requests
from turns.replies.requests import Accepted
from turns.texts import require_text
from turns.transactions import atomic_with_retry


@atomic_with_retry
def submit_line(
    adventure: Adventure,
    chat: GroupChat,
    player: Player,
    text: str,
    *,
    to: str | None = None,
    request_id: str | None = None,
) -> Accepted:
    """Store a line for all in the group. It comes with an attempt only if someone will answer."""
    turn = Turn(
        mode=Turn.Mode.SAY, text=require_text("text", text), speaker=str(player), player=player
    )
    requests.mark_request(turn, request_id, [text, to])
    conversation = log.lock(chat.conversation_id)
    if repeat := _accept_repeat(conversation, player, turn):
        return repeat

    company = list_company(conversation.pk)
    turn.audience = conversation.audience
    if character := _find_addressee(company, turn.text, to):
        attempts.require_idle(conversation, player)
        turn.character, turn.addressee = character, character.persona.name if to else ""
    memories = bank.record_turns(conversation, [turn], [each.mind for each in company])
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    if character:
        scope = Meeting(character, player, chat.group).scope
        listening.take_in(character, memories[company.index(character)], scope, player)
    elif not (memories and memories[0].valid and _is_joined(adventure, turn)):
        limits.admit_line(player)
        return Accepted(turn)
    return Accepted(turn, attempts.begin(conversation, player, turn))


def choose_joiner(line: Turn) -> Character:
    """Return who answers a line that is addressed to nobody. A retry gets the same one."""
    company = {each.pk: each for each in list_company(line.conversation_id)}
    if not company:
        raise attempts.ReplyFailed("nobody_here", "No character is left in this group.")
    speakers = _list_speakers(line)
    return company[joining.choose_speaker(list(company), speakers, _seed(line, "who"))]


def _is_joined(adventure: Adventure, line: Turn) -> bool:
    chance = joining.rate_chance(adventure.initiative, _list_speakers(line), line.text)
    return (
        _seed(line, "whether").random() < chance
        and not attempts.get_writing(line.conversation_id).exists()
        and manners.has_calls_left(adventure.pk, adventure.unprompted_calls_per_hour)
    )


def _seed(line: Turn, question: str) -> Random:
    return Random(f"{line.conversation.adventure_id}/{line.audience}/{line.depth}/{question}")


def _list_speakers(line: Turn) -> list[int | None]:
    path = log.get_path(line.conversation).filter(depth__lte=line.depth).reverse()
    latest = path.values_list("mode", "character")[: joining.LOOKED_BACK_LINES]
    return [character if mode == Turn.Mode.REPLY else None for mode, character in latest]


def _find_addressee(company: list[Character], text: str, to: str | None) -> Character | None:
    by_slug = {each.persona.slug: each for each in company}
    if to is None:
        names = {slug: each.persona.name for slug, each in by_slug.items()}
        return by_slug.get(find_addressee(text, names) or "")
    if to not in by_slug:
        raise Invalid("to", f"This group has no character {to}.")
    return by_slug[to]


def _accept_repeat(conversation: Conversation, player: Player, line: Turn) -> Accepted | None:
    """Like any repeat, except that a line which nobody set out to answer stays unanswered."""
    if not line.request_key:
        return None
    sent = conversation.turns.filter(player=player, request_key__gt="", character=None)
    sent = sent.filter(request_key=line.request_key, request_digest=line.request_digest)
    if quiet := sent.filter(attempts=None, replies=None).first():
        if not quiet.active:
            raise Conflict("The line with this request_id was undone.")
        return Accepted(quiet)
    return requests.accept_repeat(conversation, player, line)
