"""Parse a model's output for a character into words, an emote and an action."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex
from pydantic_core import from_json

from prose.cleaning import clean_text
from prose.quoting import quote
from turns.models.log import NEUTRAL, NO_ACTION
from turns.models.players import NAME_LENGTH
from turns.replies.labels_and_tags import Labels, split_tags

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
    """Read a whole reply by a character who has no cast around it."""
    return split_speech(written, Labels(name), allowed_actions)[0]


def split_speech(
    written: str, labels: Labels, allowed_actions: Sequence[str] = (), *, finished: bool = True
) -> tuple[Speech, str]:
    """Return the character's own part of a reply, and whose line ended it, if anyone's did.

    Plain prose is valid, and an action that isn't allowed is none.
    """
    # Cut first, so that the tags on someone else's line don't count. Tags and JSON can hide a
    # label, so the words are then read again.
    tagged = labels.read_own_part(clean_text(written), finished=finished)
    text, values = _split(tagged.text)
    own = labels.read_own_part(text, finished=finished or bool(tagged.next_speaker))
    emote = values.get("emote", "").lower()
    allowed = {quote(action).casefold(): action for action in allowed_actions}
    action = allowed.get(quote(values.get("action", "")).casefold(), NO_ACTION)
    speech = Speech(
        own.text.lstrip(),
        emote if _EMOTE.fullmatch(emote) else NEUTRAL,
        action,
        "" if action == NO_ACTION else values.get("target", "")[:NAME_LENGTH],
    )
    return speech, own.next_speaker or tagged.next_speaker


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
