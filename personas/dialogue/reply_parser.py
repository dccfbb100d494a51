"""Parse a model's output for a character into words, an emote and actions."""

import json
from dataclasses import dataclass, field
from typing import Any

import regex
from pydantic_core import from_json

from personas.actions.calls import read_actions
from personas.actions.schemas import Allowed, list_allowed
from personas.actions.tags import Tag, split_action_tags
from prose.cleaning import clean_text
from turns.models.log import NEUTRAL, NO_ACTION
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
    # All that it does, each as {name, arguments}. `action` and `target` are the first's.
    actions: list[dict[str, Any]] = field(default_factory=list)
    warnings: tuple[str, ...] = ()


def read_speech(written: str, *, name: str, allowed_actions: Allowed = ()) -> Speech:
    """Read a whole reply by a character who has no cast around it."""
    return split_speech(written, Labels(name), allowed_actions)[0]


def split_speech(
    written: str, labels: Labels, allowed_actions: Allowed = (), *, finished: bool = True
) -> tuple[Speech, str]:
    """Return the character's own part of a reply, and whose line ended it, if anyone's did.

    Plain prose is valid, and an action that isn't allowed is left out.
    """
    # Cut first, so that the tags on someone else's line don't count. Tags and JSON can hide a
    # label, so the words are then read again.
    tagged = labels.read_own_part(clean_text(written), finished=finished)
    is_whole = finished or bool(tagged.next_speaker)
    names = tuple(each.name for each in list_allowed(allowed_actions))
    text, emote, tags = _split(tagged.text, names, finished=is_whole)
    own = labels.read_own_part(text, finished=is_whole)
    done = read_actions(tags if finished else (), allowed_actions)
    speech = Speech(
        own.text.lstrip(),
        emote.lower() if _EMOTE.fullmatch(emote) else NEUTRAL,
        done.actions[0]["name"] if done.actions else NO_ACTION,
        done.target,
        done.actions,
        done.warnings,
    )
    return speech, own.next_speaker or tagged.next_speaker


def _split(written: str, names: tuple[str, ...], *, finished: bool) -> tuple[str, str, list[Tag]]:
    """Return the words, the emote, and the tags of actions."""
    fields: dict[str, Any] = {"text": written}
    # Some models answer in JSON whatever they are asked.
    if start := _JSON_START.match(written, partial=True):
        body = written[start.end() :].rstrip("`\n ")
        try:
            fields = from_json(body, allow_partial="trailing-strings")
        except ValueError:
            return "", "", []
    values = {key: clean_text(value) for key, value in fields.items() if isinstance(value, str)}
    text, tags = split_action_tags(values.get("text", ""), names, finished=finished)
    text, others = split_tags(text, TAGS)
    emotes = (tag.value.strip(" \t\"'*") for tag in tags if tag.kind == "emote")
    emote = values.get("emote", next(emotes, others.get("emote", "")))
    return text, emote, _list_json_tags(fields, values) + tags


def _list_json_tags(fields: dict[str, Any], values: dict[str, str]) -> list[Tag]:
    action = values.get("action", fields.get("action"))
    if isinstance(action, str) and "arguments" in fields:
        action = {"name": action, "arguments": fields["arguments"]}
    listed = fields.get("actions") or action
    written = [
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for each in (listed if isinstance(listed, list) else [listed])
        if each
    ]
    return [
        Tag("target", values.get("target", "")),
        *(Tag("action", clean_text(each)) for each in written),
    ]
