"""Show the narrator's prompt to a context hook as one text, and send what the hook makes of it."""

import re
from dataclasses import replace

from inference.budget import find_room, take_newest
from inference.prompts import Item, Prompt, Section
from inference.tokens import clip_to_tokens, count_tokens
from prose.messages import gettext_noop

# On the low side, so that a script that fills `info.maxChars` still fits.
CHARACTERS_PER_TOKEN = 3
# AI Dungeon keeps front memory from the hook. A player's direction is theirs alone.
_WITHHELD = ("front_memory", "steering")
_SINGLE_BREAK = re.compile(r"(?<!\n)\n(?!\n)")


def write_context(prompt: Prompt) -> tuple[str, dict[str, int]]:
    """Return the hook's `text`, and what its `info` gains."""
    shown = _list_shown(prompt)
    text = "\n\n".join(section.text for section in shown)
    spare = max(0, _measure_room(prompt) - sum(section.tokens for section in shown))
    essentials = "\n".join(item.text for item in prompt.get_items("plot_essentials"))
    info = {"maxChars": len(text) + spare * CHARACTERS_PER_TOKEN, "memoryLength": len(essentials)}
    return text, info


def replace_context(prompt: Prompt, text: str) -> Prompt:
    """Return the prompt with this text for what the hook was shown. If too long, its end stays."""
    items = [item for section in _list_shown(prompt) for item in section.items]
    has_secrets = any(item.secret for item in items)
    open_text = "\n".join(item.text for item in items if not item.secret)
    room = _measure_room(prompt)
    if count_tokens(text) > room:
        text = clip_to_tokens(text, room, keep="end")
    # There is no telling where a secret went, so whatever the script touched may hold it.
    lines = [
        Item(line, secret=has_secrets and line not in open_text)
        for line in _SINGLE_BREAK.split(text)
    ]
    written = Section("script", gettext_noop("As the script left it"), take_newest(lines, room))
    written.dropped = [item for section in prompt.body for item in section.dropped]
    return replace(prompt, body=[written, *_list_withheld(prompt)])


def _list_shown(prompt: Prompt) -> list[Section]:
    return [each for each in prompt.body if each.items and each.name not in _WITHHELD]


def _list_withheld(prompt: Prompt) -> list[Section]:
    return [each for each in prompt.body if each.name in _WITHHELD]


def _measure_room(prompt: Prompt) -> int:
    return find_room([*prompt.system, *_list_withheld(prompt)], prompt.budget_tokens)
