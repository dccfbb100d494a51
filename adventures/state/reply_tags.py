"""Parse the `<state>` tag in which a reply proposes changes, and strip it from the story."""

import json
from contextlib import suppress
from typing import Annotated

import regex
from pydantic import BaseModel, ConfigDict, Field

from adventures.state.values import NUMBER_LIMIT, Change, Name, Text, list_changes

CHANGE_LIMIT = 20
# What a tag with a few changes adds to a reply.
TAG_TOKENS = 80

# Models misspell the tag, fence it, or leave it out and write the bare object. Every repeat is
# bounded, so that a stream is held back only briefly.
_WORD = r"(?:game[ _-]?)?state(?:[ _-]?(?:change|update)s?)?"
_KEY = "inventory|stats|skills|location|quests|fields|name|class|state"
_CLOSING = rf"[<\[] ?/ ?{_WORD} ?(?:[>\]]|\Z)"
_FLAGS = regex.IGNORECASE | regex.MULTILINE
_OPENING = regex.compile(
    r"(?:`{1,3}\w{0,8}\s{0,4}|^\*{1,2})?"
    rf"(?:< ?{_WORD}\b ?>?|\[{_WORD}[\]:]|(?P<stray>{_CLOSING})"
    rf"""|(?P<bare>\{{\s{{0,12}}["'](?:{_KEY})["'])|^(?:\#{{1,6}} )?game state\*{{0,2}}:)""",
    _FLAGS,
)
_CLOSER = regex.compile(_CLOSING, _FLAGS)
_DECORATION = regex.compile(r"\s{0,4}`{1,3}(?!\w)|\*{1,2}(?!\w)")
_OBJECT = regex.compile(r"\s*+(?:`{3}\w*+\s*+)?(?P<object>\{(?:[^{}]++|(?&object))*+\})")
_PARAGRAPH = regex.compile(r"\s*+.*?(?=\n\n(?![\s\"'{}])|\Z)", regex.DOTALL)
_CUT_CLOSER = regex.compile(r"[}\]>,]*+(?:\s*+</?\w*+\Z)?")
_PLUS_SIGN = regex.compile(r'(?<=": ?)\+(?=\d)')

_Difference = Annotated[int, Field(ge=-NUMBER_LIMIT, le=NUMBER_LIMIT)]
_FieldValue = bool | _Difference | Text


class Proposal(BaseModel):
    """Any other key is taken for a field, which the rules then know or reject."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    __pydantic_extra__: dict[Name, _FieldValue] = Field(init=False)

    name: Text | None = None
    class_: Text | None = Field(default=None, alias="class")
    location: Text | None = None
    stats: dict[Name, _Difference] | None = None
    skills: dict[Name, _Difference] | None = None
    inventory: dict[Name, _Difference] | None = None
    quests: dict[Name, Name] | None = None
    fields: dict[Name, _FieldValue] | None = None


def split_tags(reply: str) -> tuple[str, list[tuple[int, str]]]:
    """Return a finished reply without its tags, and where in that each stood, with its content."""
    story, tags = _remove_tags(reply, finished=True)
    started = _OPENING.search(story, partial=True)
    if started and (regex.search(r"[<{]|\[st", started[0]) or story.count("```") % 2):
        story = story[: started.start()]
    return story, tags


def hide_tags(reply: str) -> str:
    """Return an unfinished reply without its tags, or what may be the start of one."""
    story, _ = _remove_tags(reply, finished=False)
    started = _OPENING.search(story, partial=True)
    return story[: started.start()] if started else story


def read_proposal(content: str) -> list[Change]:
    """Return the changes in a tag. A malformed one has none."""
    written = _OBJECT.match(content)
    with suppress(ValueError, RecursionError):
        parsed = json.loads(_PLUS_SIGN.sub("", written["object"] if written else ""))
        proposal = Proposal.model_validate(parsed)
        others = proposal.model_extra or {}
        sections = proposal.model_dump(exclude=set(others))
        sections["fields"] = others | (proposal.fields or {})
        given = {section: entries for section, entries in sections.items() if entries}
        return list_changes(given, relative=True)[:CHANGE_LIMIT]
    return []


def _remove_tags(reply: str, *, finished: bool) -> tuple[str, list[tuple[int, str]]]:
    tags: list[tuple[int, str]] = []
    story, position = "", 0
    while opening := _OPENING.search(reply, position):
        story += reply[position : opening.start()]
        start = opening.start("bare") if opening["bare"] else opening.end()
        if opening["stray"]:
            end = start
        elif closer := _CLOSER.search(reply, start):
            end = closer.end()
        elif finished and (body := _OBJECT.match(reply, start) or _PARAGRAPH.match(reply, start)):
            end = _skip_cut_closer(reply, body.end())
        else:
            return story, tags
        tags.append((len(story), reply[start:end]))
        decoration = _DECORATION.match(reply, end)
        position = decoration.end() if decoration else end
    return story + reply[position:], tags


def _skip_cut_closer(reply: str, end: int) -> int:
    """Take in what is left of the line of an unclosed tag, if it is only more of the tag."""
    rest = _CUT_CLOSER.match(reply, end)
    return rest.end() if rest else end
