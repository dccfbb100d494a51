"""Apply a client's request to the stored chat: a new line, a retry, an edit or a Continue."""

from itertools import takewhile

from adventures.play import history
from adventures.sharing.undo_permissions import OwnActions
from api.openai.history_diff import COMPARED_MESSAGES, Intent, StoredChat, Transcript, detect_intent
from memory.models import Memory
from personas.conversations import Meeting, get_conversation
from personas.dialogue import chat_messages
from personas.dialogue.reply_inputs import ReplyOptions
from personas.models import Character
from prose.words import split_words
from turns import log
from turns.database import atomic_with_retry
from turns.errors import Invalid
from turns.models import Conversation, Player, Turn
from turns.player_text import require_text
from turns.replies import attempts
from turns.replies.request_ids import Accepted

NOT_THE_LAST_REPLY = (
    "Only the character's last reply can be continued, whole or cut short. "
    "Otherwise the conversation must end with a message from the user."
)


@atomic_with_retry
def sync_chat(
    character: Character,
    player: Player,
    transcript: Transcript,
    *,
    cues: ReplyOptions,
    greets: bool,
) -> Accepted:
    """Store what is new in the transcript, or else have its last message answered again."""
    conversation = log.lock(get_conversation(character, player).pk)
    said = log.get_path(conversation).filter(mode__in=(Turn.Mode.SAY, Turn.Mode.SCENE)).reverse()
    # A line of an earlier scene is new if it is said again.
    lines = list(takewhile(lambda turn: turn.mode == Turn.Mode.SAY, said[:COMPARED_MESSAGES]))[::-1]
    replies = list(lines[-1].replies.filter(unprompted=False)) if lines else []
    record = StoredChat(
        [line.text for line in lines],
        [reply.text for reply in replies],
        lines[-1].request_digest if lines else "",
    )
    move, text = detect_intent(transcript, record)
    text = require_text("messages", text)

    by = OwnActions(player)
    if move == Intent.RETRY and (accepted := _answer_again(conversation, lines[-1], by)):
        return accepted
    if move == Intent.REWORD and log.get_last_action(conversation) == lines[-1]:
        history.undo(conversation, by)
    elif move == Intent.SAY:
        _choose_kept_reply(conversation, replies, transcript.last_reply, by)
    # As sent, because the next request is compared with it.
    accepted = chat_messages.submit_line(
        Meeting(character, player),
        player,
        text,
        cues=cues,
        request_id=None,
        greets=greets,
        as_sent=True,
    )
    Turn.objects.filter(pk=accepted.action.pk).update(request_digest=transcript.mark)
    return accepted


def _answer_again(conversation: Conversation, line: Turn, by: OwnActions) -> Accepted | None:
    # A client that timed out sends the same again, and gets the reply that is under way.
    if writing := attempts.get_live_attempt(line):
        return Accepted(line, writing, mine=False)
    if log.get_retryable_action(conversation) == line:
        return history.retry(conversation, by)
    # The chat has moved on in the browser or the game API, so the reply can't be replaced.
    return Accepted(line) if line.replies.filter(unprompted=False).exists() else None


def _choose_kept_reply(
    conversation: Conversation, replies: list[Turn], kept: str | None, by: OwnActions
) -> None:
    """A player who regenerated may have gone back to an earlier reply before going on."""
    # A client joins a reply and its continuation with spaces of its own.
    chosen = [reply for reply in replies if kept and reply.text.split() == kept.split()]
    if not chosen or any(reply.active for reply in chosen):
        return
    if conversation.head in replies:
        history.choose(conversation, chosen[-1].pk, by)


@atomic_with_retry
def continue_reply(character: Character, player: Player, shown: str) -> tuple[Accepted, str]:
    """Start a retry of the reply that the client shows, and return the words to go on from.

    Those are always the character's own, so that a client can't put words in its mouth.
    """
    conversation = log.lock(get_conversation(character, player).pk)
    attempts.require_idle(conversation)
    last = log.get_last_reply(conversation)
    tries = (
        log.get_alternatives(last).order_by("-active", "-pk") if last and last.answers_id else []
    )
    for reply in tries:
        if begun := _find_shown_part(reply.text, shown):
            history.choose(conversation, reply.pk, OwnActions(player))
            # A new turn would bring back words that were forgotten or are held for a moderator.
            if Memory.objects.filter(turn=reply, mind=character.mind_id, valid=True).exists():
                return history.retry(conversation, OwnActions(player)), begun
            break
    raise Invalid("messages", NOT_THE_LAST_REPLY)


def _find_shown_part(stored: str, shown: str) -> str:
    """Clients cut a reply short, restyle it, or put the speaker's name before it."""
    if stored.startswith(shown):
        return shown
    words = split_words(stored)
    is_whole = words and words in (split_words(shown), split_words(shown.partition(":")[2]))
    return stored if is_whole else ""
