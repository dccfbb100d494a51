"""The commands that a message can be. In a group, an answer tells only what the group knows."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import regex

from adventures.play import history
from adventures.sharing.undo_permissions import OwnActions
from bridges import chats, inbox
from bridges.follow_ups.consent import set_consent
from bridges.models import Incoming
from bridges.notices import Notice, find_language, write_notice
from memory.notebooks.selectors import get_open_notes
from memory.scope import Scope
from moderation import report_queue
from moderation.erasure.services import erase_player
from moderation.identity import account_links
from personas.dialogue.chat_messages import open_chat
from prose.messages import fill_message, gettext_noop, join_messages
from turns import limits
from turns.database import atomic_with_retry
from turns.errors import Conflict, ReplyInProgress
from turns.models import Attempt, Player, Turn
from turns.replies import attempts
from turns.replies.request_ids import Accepted

# For /help, and for a service that shows a menu. `/remember` and `/forget` are stored as turns.
DESCRIPTIONS = {
    "retry": gettext_noop("Get another reply to your last message"),
    "undo": gettext_noop("Take back your last message and its reply"),
    "remember": gettext_noop("Have something remembered"),
    "forget": gettext_noop("Have your last message, or a subject, forgotten"),
    "memory": gettext_noop("See what is remembered of you"),
    "writefirst": gettext_noop("Let the character write first, or stop it"),
    "report": gettext_noop("Send a reply to a moderator"),
    "erase": gettext_noop("Erase yourself from every memory"),
    "help": gettext_noop("List these commands"),
}
SHOWN_NOTES = 40
ERASURES_PER_MINUTE = 1
CONFIRMATION = "yes"
ERASURE_WARNING = gettext_noop(
    "This erases all that you have said and all that the characters know of you, in every chat, "
    "and in the browser too if you have linked it. It can't be undone. To go on, send /erase yes"
)
ERASED = gettext_noop("You are erased. The characters no longer know you.")
LET_IN_AGAIN = gettext_noop("To chat here again, you have to be let in again.")

_COMMAND = regex.compile(r"(?s)/([A-Za-z]+)(?:\s+(.*))?")


class Command(NamedTuple):
    name: str
    words: str

    @property
    def is_erasure(self) -> bool:
        return self.name == "erase" and self.words.casefold() == CONFIRMATION


def read_command(text: str) -> Command | None:
    """Return None for whatever is to be stored as a turn, such as "/me waves"."""
    found = _COMMAND.fullmatch(text)
    if found is None or (name := found[1].lower()) not in (*ANSWERS, "retry"):
        return None
    return Command(name, found[2] or "")


@atomic_with_retry
def carry_out(incoming: Incoming, command: Command) -> None:
    """Do it and queue its answer in one transaction, so that no kill can have it done twice."""
    if inbox.lock_waiting(incoming):
        player = chats.get_player(incoming)
        limits.admit_line(player)
        inbox.finish(incoming, notice=ANSWERS[command.name](incoming, player, command.words))


@atomic_with_retry
def begin_retry(incoming: Incoming, instruction: str) -> Accepted:
    """Begin another reply, or after a restart pick up the one that this command began."""
    if (current := inbox.lock_waiting(incoming)) is None:
        raise Conflict("This retry is over.")
    if action := current.turn:
        if attempts.get_live_attempt(action):
            raise ReplyInProgress
        if (last := action.attempts.last()) and last.status == Attempt.Status.DONE:
            return Accepted(action)
    player = chats.get_player(incoming)
    conversation = chats.find_conversation(incoming.chat, player)
    accepted = history.retry(conversation, OwnActions(player), instruction=instruction)
    Incoming.objects.filter(pk=incoming.pk).update(turn=accepted.action)
    return accepted


@atomic_with_retry
def link(incoming: Incoming) -> None:
    """Redeem the link code in a private message."""
    if inbox.lock_waiting(incoming):
        account_links.redeem_code(chats.get_player(incoming), incoming.text)
        inbox.finish(incoming, notice=account_links.LINKED)


def erase(incoming: Incoming) -> str:
    """Erase the sender, and return the last words, for which a private chat has no outbox left."""
    chat = incoming.chat
    # By their id on the service, since each erasure makes a new player of them.
    eraser = (chat.bridge.adventure_id, incoming.person)
    limits.limit_rate("bridge-erasures", eraser, ERASURES_PER_MINUTE, "This player")
    owner, language = chat.bridge.adventure.owner, find_language(chat)
    erase_player(chats.get_player(incoming), by=owner, reason="They asked for it in a chat.")
    is_still_in = chat.is_group or chat.bridge.open
    return write_notice([ERASED] if is_still_in else [ERASED, LET_IN_AGAIN], language)


def _start(incoming: Incoming, player: Player, words: str) -> Notice:
    """Telegram sends this as a chat is opened. A new one begins with the greeting."""
    chat = incoming.chat
    is_new = not chat.is_group and chats.find_conversation(chat, player).head_id is None
    if is_new and (greeting := open_chat(chat.bridge.character, player).head):
        inbox.finish(incoming, replies=[greeting])
        return ""
    return _help(incoming, player, words)


def _help(incoming: Incoming, player: Player, words: str) -> Notice:
    return [join_messages(f"/{name}:", description) for name, description in DESCRIPTIONS.items()]


def _undo(incoming: Incoming, player: Player, words: str) -> str:
    history.undo(chats.find_conversation(incoming.chat, player), OwnActions(player))
    return gettext_noop("Undone. Your last message and its reply no longer count.")


def _show_memory(incoming: Incoming, player: Player, words: str) -> Notice:
    chat, character = incoming.chat, incoming.chat.bridge.character
    if chat.is_group:
        scope = Scope(character.mind_id, (chats.join_group(chat, player).group.audience,))
    else:
        scope = Scope.alone_with(character.mind, player)
    notes = get_open_notes(scope, player.pk).filter(player=player, secret=False).reverse()
    latest = list(notes.values_list("text", flat=True)[: SHOWN_NOTES + 1])
    if chat.is_group:
        heading = fill_message("What %(name)s remembers of you from this group:", name=character)
    else:
        heading = fill_message("What %(name)s remembers of you:", name=character)
    lines = [f"• {text}" for text in reversed(latest[:SHOWN_NOTES])]
    if latest[SHOWN_NOTES:]:
        lines.append(gettext_noop("These are the latest. There are older ones too."))
    return [heading, *(lines or [gettext_noop("Nothing has been noted yet.")])]


def _report(incoming: Incoming, player: Player, words: str) -> str:
    """Report the reply that the command replies to, or else the chat's last."""
    sent = incoming.chat.sent.filter(turn__erased=False, turn__mode=Turn.Mode.REPLY)
    meant = sent.filter(message_id=incoming.reply_to).last() or sent.last()
    if meant is None:
        raise Conflict(gettext_noop("There is no reply to report."))
    report_queue.report_turn(meant.turn, words or "Reported in a chat.")
    return gettext_noop(
        "Reported. The characters leave that reply out until a moderator has seen it."
    )


# Each takes the message, its sender and the words after the command, and returns the answer.
ANSWERS: Mapping[str, Callable[[Incoming, Player, str], Notice]] = {
    "start": _start,
    "help": _help,
    "undo": _undo,
    "memory": _show_memory,
    "writefirst": lambda incoming, player, words: set_consent(incoming.chat, player, words),
    "report": _report,
    "erase": lambda incoming, player, words: ERASURE_WARNING,
}
