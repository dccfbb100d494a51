"""Separate a player's own words from the text that chat front ends add or send themselves."""

import re
from collections.abc import Sequence

TITLE_LENGTH = 60
# Open WebUI reads this as no tags and no follow-ups, and takes the first message for a title.
NOTHING_FOUND = "{}"

_TASK_HEADING = "### Task:"
_REMINDER = re.compile(r"<system_reminder>.*?(?:</system_reminder>|\Z)", re.DOTALL)
_CONTINUE = re.compile(r"\W*+(?:\w++\W++){0,3}continue\b", re.IGNORECASE)
_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>|\Z)", re.DOTALL)


def read_own_words(parts: Sequence[str]) -> str:
    """Return what the player wrote, given the text parts of a `user` message."""
    # AstrBot adds the time, captions and search results as further parts, tagged or bracketed.
    own = [*parts[:1], *(part for part in parts[1:] if not part.startswith(("<", "[")))]
    text = _REMINDER.sub("", "\n".join(own)).strip()
    # Open WebUI puts a task and the passages of attached files before the message.
    if text.startswith(_TASK_HEADING) and "</context>" in text and "<chat_history>" not in text:
        after = text.rpartition("</context>")[2]
        return _QUERY.sub("", after).strip() or _read_query(after)
    return text


def answer_side_job(text: str) -> str | None:
    """Return an answer to a front end's own request, such as for a title. None if it isn't one.

    Such a request comes as the only message of a history.
    """
    if text.startswith(_TASK_HEADING) or "</chat_history>" in text:
        return NOTHING_FOUND
    if text.endswith("</user_query>"):
        return _read_query(text)[:TITLE_LENGTH] or NOTHING_FOUND
    return None


def asks_to_continue(reply: str, instructions: Sequence[str]) -> bool:
    """Say whether the system messages after a history's last reply ask for more of it.

    SillyTavern asks for a summary, or for a line as the player, in the same position.
    """
    return not instructions or any(_CONTINUE.match(each) or reply in each for each in instructions)


def _read_query(text: str) -> str:
    quoted = _QUERY.search(text)
    return quoted[1].strip() if quoted else ""
