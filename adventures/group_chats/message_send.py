"""Store a group chat message, and choose which character answers it, if any."""

from random import Random

from django.utils import timezone

from adventures.models import Adventure
from adventures.play.addressees import Addressed, choose_addressed, find_addressed
from adventures.play.speaker_choice import choose_speaker, list_speakers
from memory import bank
from memory.requests.parsing import Request
from personas.conversations import Meeting, list_chat_characters
from personas.dialogue import chat_messages, requests
from personas.executive import group_initiative, speech_limits
from personas.executive.tick_choice import Initiative
from personas.models import Character, GroupChat
from personas.muting import list_unmuted
from personas.turn_macros import run_action
from turns import limits, log
from turns.database import atomic_with_retry
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Player, Turn
from turns.player_text import require_text
from turns.replies import attempts, request_ids
from turns.replies.request_ids import Accepted


def submit_line(
    adventure: Adventure,
    chat: GroupChat,
    player: Player,
    text: str,
    *,
    to: str | None = None,
    default_to: str | None = None,
    request_id: str | None = None,
    has_silent_readers: bool = False,
    may_answer: bool = True,
) -> Accepted:
    """Store a line for all in the group. It comes with an attempt only if someone will answer.

    A group on a chat service `has_silent_readers`, so its only player isn't alone there, and
    "hi everyone" isn't meant for the characters. Unless they `may_answer`, they only hear the line.
    """
    request = requests.read_post(Turn.Mode.SAY, require_text("text", text), player)
    volunteer = None if to or has_silent_readers else _find_volunteer(chat, text, default_to)
    return _store_line(
        adventure,
        chat,
        player,
        text,
        request,
        to,
        default_to,
        request_id,
        volunteer,
        needs_name=has_silent_readers and not (to or default_to),
        may_answer=may_answer,
    )


def _find_volunteer(chat: GroupChat, text: str, default_to: str | None) -> Character | None:
    """Return who answers a line to nobody from a player who has only characters to talk to."""
    if chat.group.members.count() > 1:
        return None
    conversation = Conversation.objects.select_related("head").get(pk=chat.conversation_id)
    company = list_chat_characters(conversation.pk)
    free = list_unmuted(conversation, company)
    if not free or choose_addressed(conversation, text, company, default_to).characters:
        return None
    depth = conversation.head.depth + 1 if conversation.head else 0
    return choose_speaker(conversation, free, text, depth=depth)


@atomic_with_retry
def _store_line(
    adventure: Adventure,
    chat: GroupChat,
    player: Player,
    text: str,
    request: Request | None,
    to: str | None,
    default_to: str | None,
    request_id: str | None,
    volunteer: Character | None,
    *,
    needs_name: bool,
    may_answer: bool,
) -> Accepted:
    turn = Turn(
        mode=Turn.Mode.SAY, text=require_text("text", text), speaker=str(player), player=player
    )
    request_ids.mark_request(turn, request_id, [text, to])
    conversation = log.lock(chat.conversation_id)
    if repeat := _accept_repeat(conversation, player, turn):
        return repeat

    company = list_chat_characters(conversation.pk)
    turn.audience = conversation.audience
    addressed = _find_addressed(conversation, company, turn.text, to, default_to)
    if needs_name and not find_addressed(turn.text, company).characters:
        addressed = Addressed([], is_spoken_to=False)
    if not addressed.characters and volunteer and volunteer in company:
        addressed = Addressed([volunteer], is_spoken_to=False)
    if addressed.characters:
        attempts.require_idle(conversation, player)
        turn.character = addressed.characters[0]
        if addressed.characters[1:] or turn.character.persona.slug in (to, default_to):
            turn.addressee = addressed.label
    run_action(turn, conversation)
    memories = bank.record_turns(conversation, [turn], [each.mind for each in company])
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    for character in addressed.characters:
        scope = Meeting(character, player, chat.group).scope
        chat_messages.react_to_message(character, memories[company.index(character)], scope, player)
    requests.carry_out(
        request,
        turn,
        memories,
        company,
        lambda each: Meeting(each, player, chat.group).scope,
        to=turn.character if to else None,
    )
    is_heard = list_unmuted(conversation, company) and memories[0].valid
    is_wanted = turn.character or (is_heard and _will_be_answered(adventure, chat, turn))
    if not (may_answer and is_wanted):
        limits.admit_line(player)
        return Accepted(turn, is_unanswered=True)
    return Accepted(turn, attempts.begin(conversation, player, turn))


def choose_responder(line: Turn) -> Character:
    """Return who answers a line that is addressed to nobody. A retry gets the same one."""
    if not (company := list_chat_characters(line.conversation_id)):
        raise attempts.ReplyFailed("nobody_here", "No character is left in this group.")
    if not (free := list_unmuted(line.conversation, company)):
        raise attempts.ReplyFailed("nobody_here", "Every character in this group is muted.")
    return choose_speaker(line.conversation, free, line.text, depth=line.depth)


def _will_be_answered(adventure: Adventure, chat: GroupChat, line: Turn) -> bool:
    if adventure.initiative == Initiative.OFF:
        return False
    speakers = list_speakers(line.conversation)
    chance = group_initiative.rate_chance(adventure.initiative, speakers, line.text)
    rng = Random(f"{adventure.pk}/{line.audience}/{line.depth}/whether")
    return (
        (rng.random() < chance or _asks_the_room(chat, line))
        and not attempts.get_writing(line.conversation_id).exists()
        and speech_limits.has_calls_left(adventure.pk, adventure.unprompted_calls_per_hour)
        and limits.has_tokens(adventure.pk)
    )


def _asks_the_room(chat: GroupChat, line: Turn) -> bool:
    if not group_initiative.is_question(line.text):
        return False
    since = line.depth - group_initiative.LOOKED_BACK_LINES
    lately = log.get_path(line.conversation).filter(depth__gte=since).exclude(text="")
    before = lately.exclude(player=line.player_id, mode=Turn.Mode.SAY).last()
    others = [str(each) for each in chat.group.members.all() if each.pk != line.player_id]
    follows_player = before is not None and before.mode == Turn.Mode.SAY
    return group_initiative.is_for_the_room(line.text, others, follows_player=follows_player)


def _find_addressed(
    chat: Conversation, company: list[Character], text: str, to: str | None, default_to: str | None
) -> Addressed:
    if to is None:
        return choose_addressed(chat, text, company, default_to)
    if not (chosen := [each for each in company if each.persona.slug == to]):
        raise Invalid("to", f"This group has no character {to}.")
    return Addressed(chosen, is_spoken_to=True)


def _accept_repeat(conversation: Conversation, player: Player, line: Turn) -> Accepted | None:
    """Handle a repeated request id. A line that no character chose to answer stays unanswered."""
    if request_ids.find_earlier(conversation, player, line) is None:
        return None
    sent = conversation.turns.filter(player=player, request_key__gt="", character=None)
    sent = sent.filter(request_key=line.request_key, request_digest=line.request_digest)
    if quiet := sent.filter(attempts=None, replies=None).first():
        if not quiet.active:
            raise Conflict("The line with this request_id was undone.")
        return Accepted(quiet)
    return request_ids.accept_repeat(conversation, player, line)
