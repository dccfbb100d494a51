"""Plain-text stories. A paragraph is a turn, and a line that starts with > is the player's."""

from collections.abc import Iterator
from itertools import islice

import regex

from exchange import limits
from exchange.bundles import Bundle
from exchange.chats.transcript_import import bundle_transcript
from exchange.chats.transcripts import MESSAGES_LIMIT, Message, Transcript
from exchange.uploads import Upload
from prose.cleaning import clean_text
from turns.models import Turn
from turns.models.log import NARRATOR

SAMPLE_CHARACTERS = 20_000
# Any text would pass for a story, so a file must look like prose not to be called unknown.
LEAST_LETTERS = 40
LEAST_LETTER_SHARE = 0.75
MOST_LETTERS_PER_SENTENCE = 600

_LETTER = regex.compile(r"[\p{L}\p{M}]")
_SIGN = regex.compile(r"[^\p{L}\p{M}\s.,!?'\"‘’“”«»—…*>。、，！？「」-]")
_SENTENCE_END = regex.compile(r"[.!?…](?![\p{L}\d])|[。！？।؟]|(?<=\p{Thai})\s")
_MARKUP = regex.compile(r"(?i)\s*(?:<[?!]|<(?:html|svg|head|body)\b|%PDF|#!)")
_TITLE = regex.compile(r"# +(.{1,200})\n")
_ACTION = regex.compile(r"(?m)^[ \t]*>(.*)$")
_LINE_END = regex.compile(r"\n")
_BLANK_LINE = regex.compile(r"\n[^\S\n]*\n")


def read_story(upload: Upload) -> Bundle | None:
    if not _is_prose(upload.text[:SAMPLE_CHARACTERS]):
        return None
    bundle, text = Bundle("Plain-text story"), clean_text(upload.text).strip()
    if title := _TITLE.match(text):
        bundle.world["name"], text = title[1], text[title.end() :]
    count = sum(1 for _ in islice(_split_paragraphs(text), MESSAGES_LIMIT + 1))
    limits.check_count(count, MESSAGES_LIMIT, "paragraphs")
    messages = [
        Message(Turn.Mode.DO, "", [words])
        if is_action
        else Message(Turn.Mode.REPLY, NARRATOR, [words])
        for is_action, words in _split_paragraphs(text)
    ]
    if not messages:
        return None
    if not messages[0].is_action:
        messages[0].mode = Turn.Mode.OPENING
    return bundle_transcript(bundle, Transcript(messages))


def _is_prose(sample: str) -> bool:
    letters, signs = len(_LETTER.findall(sample)), len(_SIGN.findall(sample))
    return (
        letters >= max(LEAST_LETTERS, (letters + signs) * LEAST_LETTER_SHARE)
        and letters <= len(_SENTENCE_END.findall(sample)) * MOST_LETTERS_PER_SENTENCE
        and not _MARKUP.match(sample)
    )


def _split_paragraphs(text: str) -> Iterator[tuple[bool, str]]:
    """Yield whether each is an action, and its words, without holding more than one."""
    separator = _BLANK_LINE if _BLANK_LINE.search(text) else _LINE_END
    for number, stretch in enumerate(_ACTION.splititer(text)):
        for paragraph in filter(None, map(str.strip, separator.splititer(stretch))):
            yield number % 2 == 1, paragraph
