"""Bringing a private chat into step with a client's history."""

from adventures.api.openai.transcripts import (
    COMPARED_MESSAGES,
    Move,
    Record,
    Transcript,
    choose_move,
)
from adventures.play import history
from personas.conversations import Meeting, get_conversation
from personas.dialogue import listening
from personas.dialogue.stage import Cues
from personas.models import Character
from turns import log
from turns.models import Conversation, Player, Turn
from turns.replies import attempts
from turns.replies.requests import Accepted
from turns.texts import require_text
from turns.transactions import atomic_with_retry


@atomic_with_retry
def hear(
    character: Character, player: Player, transcript: Transcript, *, cues: Cues, greets: bool
) -> Accepted:
    """Store what is new in the transcript, or else have its last message answered again."""
    conversation = log.lock(get_conversation(character, player).pk)
    said = log.get_path(conversation).filter(mode=Turn.Mode.SAY).reverse()
    lines = list(said[:COMPARED_MESSAGES])[::-1]
    replies = list(lines[-1].replies.filter(unprompted=False)) if lines else []
    record = Record(
        [line.text for line in lines],
        [reply.text for reply in replies],
        lines[-1].request_digest if lines else "",
    )
    move, text = choose_move(transcript, record)
    text = require_text("messages", text)

    if move == Move.RETRY and (accepted := _answer_again(conversation, lines[-1])):
        return accepted
    if move == Move.REWORD and log.get_last_action(conversation) == lines[-1]:
        history.undo(conversation)
    elif move == Move.SAY:
        _take_up_kept_reply(conversation, replies, transcript.last_reply)
    accepted = listening.submit_line(
        Meeting(character, player), player, text, cues=cues, request_id=None, greets=greets
    )
    Turn.objects.filter(pk=accepted.action.pk).update(request_digest=transcript.mark)
    return accepted


def _answer_again(conversation: Conversation, line: Turn) -> Accepted | None:
    # A client that timed out sends the same again, and gets the reply that is under way.
    if writing := attempts.get_live_attempt(line):
        return Accepted(line, writing, mine=False)
    if log.get_retryable_action(conversation) == line:
        return history.retry(conversation)
    # The chat has moved on through another door, so the reply can't be replaced.
    return Accepted(line) if line.replies.filter(unprompted=False).exists() else None


def _take_up_kept_reply(conversation: Conversation, replies: list[Turn], kept: str | None) -> None:
    """A player who regenerated may have gone back to an earlier reply before going on."""
    # A client joins a reply and its continuation with spaces of its own.
    chosen = [reply for reply in replies if kept and reply.text.split() == kept.split()]
    if not chosen or any(reply.active for reply in chosen):
        return
    if conversation.head in replies:
        history.choose(conversation, chosen[-1].pk)
