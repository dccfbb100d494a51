"""Reading what a model wrote for a character: words, an emote and an action."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex
from pydantic_core import from_json

from prose.cleaning import clean_text
from turns.models.log import NEUTRAL, NO_ACTION
from turns.models.players import NAME_LENGTH
from turns.replies.tags import split_tags

TAGS = ("emote", "action", "target")

_EMOTE = regex.compile(r"\p{L}[\p{L}\p{M}_ -]{0,29}")
_JSON_START = regex.compile(r"\s*(?:```(?:json)?\s*)?(?=\{\s*[\"}])")


@dataclass(frozen=True)
class Speech:
    text: str
    emote: str = NEUTRAL
    action: str = NO_ACTION
    target: str = ""


def read_speech(written: str, *, name: str, allowed_actions: Sequence[str] = ()) -> Speech:
    """Read a reply, whole or begun. Plain prose is valid, and an action not allowed is none."""
    text, values = _split(clean_text(written))
    emote = values.get("emote", "").lower()
    allowed = {action.casefold(): action for action in allowed_actions}
    action = allowed.get(values.get("action", "").casefold(), NO_ACTION)
    return Speech(
        _drop_label(text.lstrip(), name),
        emote if _EMOTE.fullmatch(emote) else NEUTRAL,
        action,
        "" if action == NO_ACTION else values.get("target", "")[:NAME_LENGTH],
    )


def _split(written: str) -> tuple[str, dict[str, str]]:
    start = _JSON_START.match(written, partial=True)
    if start is None:
        return split_tags(written, TAGS)
    # Some models answer in JSON whatever they are asked.
    try:
        fields = from_json(written[start.end() :].rstrip("`\n "), allow_partial="trailing-strings")
    except ValueError:
        return "", {}
    values = {key: clean_text(value) for key, value in fields.items() if isinstance(value, str)}
    text, tags = split_tags(values.get("text", ""), TAGS)
    return text, tags | values


def _drop_label(text: str, name: str) -> str:
    label = regex.compile(rf"(?i)(\**){regex.escape(name)}(?:\1[:：]|[:：]\1)\s*").match(text)
    return text[label.end() :] if label else text
