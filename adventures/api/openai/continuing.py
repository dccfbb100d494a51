"""A front end's Continue: the last reply is written again, going on from where it stands."""

from adventures.play import history
from memory.models import Memory
from personas.conversations import get_conversation
from personas.models import Character
from prose.words import split_words
from turns import log
from turns.errors import Invalid
from turns.models import Player
from turns.replies import attempts
from turns.replies.requests import Accepted
from turns.transactions import atomic_with_retry

NOT_THE_LAST_REPLY = (
    "Only the character's last reply can be continued, whole or cut short. "
    "Otherwise the conversation must end with a message from the user."
)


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
            history.choose(conversation, reply.pk)
            # A new turn would bring back words that were forgotten or are held for a moderator.
            if Memory.objects.filter(turn=reply, mind=character.mind_id, valid=True).exists():
                return history.retry(conversation), begun
            break
    raise Invalid("messages", NOT_THE_LAST_REPLY)


def _find_shown_part(stored: str, shown: str) -> str:
    """Clients cut a reply short, restyle it, or put the speaker's name before it."""
    if stored.startswith(shown):
        return shown
    words = split_words(stored)
    is_whole = words and words in (split_words(shown), split_words(shown.partition(":")[2]))
    return stored if is_whole else ""
