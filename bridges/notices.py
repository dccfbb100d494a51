"""Put Hearsay's own words into the language that a chat is written in, if it has them in that."""

from collections.abc import Sequence

from django.conf import settings
from django.utils import translation

from bridges.models import Chat
from memory.story_language import LINES_READ, tag_language
from prose.messages import translate

Notice = str | Sequence[str]


def find_language(chat: Chat) -> str:
    """Go by most of its latest messages, or before the first by its title."""
    messages = chat.incoming.filter(turn__erased=False).order_by("-pk")
    texts = list(messages.values_list("turn__text", flat=True)[:LINES_READ]) or [chat.title]
    tags = [tag for text in texts if (tag := tag_language(text))]
    for code, _ in settings.LANGUAGES:
        if tags.count(code.partition("-")[0]) * 2 > len(tags):
            return code
    return settings.LANGUAGE_CODE


def write_notice(notice: Notice, language: str) -> str:
    """Translate a marked message, or each of several, which get a line each."""
    lines = [notice] if isinstance(notice, str) else notice
    with translation.override(language):
        return "\n".join(translate(line, translation.gettext) for line in lines)
