"""Mark a message for translation where it is shown. It is stored, sent and logged in English."""

from collections.abc import Callable, Mapping

Sentence = tuple[str, Mapping[str, object]]


class FilledMessage(str):
    """English that remembers its sentences and their values, for a template to translate."""

    sentences: list[Sentence]


def gettext_noop(message: str) -> str:
    """Like Django's, but it needs no settings, so any module may call it as it is imported."""
    return message


def fill_message(message: str, **values: object) -> str:
    """Mark a message that a template will show, and fill its `%(name)s` placeholders."""
    filled = FilledMessage(message % values)
    filled.sentences = [(message, values)]
    return filled


def join_messages(*messages: str) -> str:
    joined = FilledMessage(" ".join(filter(None, messages)))
    joined.sentences = [each for text in filter(None, messages) for each in _list_sentences(text)]
    return joined


def translate(message: str, gettext: Callable[[str], str]) -> str:
    """Return the message as `gettext` has it. What it doesn't know stays as it is."""
    return " ".join(
        gettext(text) % values if values else gettext(text)
        for text, values in _list_sentences(message)
    )


def _list_sentences(message: str) -> list[Sentence]:
    return message.sentences if isinstance(message, FilledMessage) else [(message, {})]
