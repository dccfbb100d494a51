"""Tell which language a story is in, so that it is written on, and read aloud, in that one."""

from collections import Counter
from collections.abc import Sequence

import regex

from inference.prompts import Section
from memory.recall.embedders import read_language
from memory.recall.languages import OTHER_SCRIPT, SCRIPT_STEMMERS, UNKNOWN, is_foreign
from memory.recent_history import MemoryRow
from prose.messages import gettext_noop

LINES_READ = 5
CHARACTERS_READ = 300
# Only these are named to a model, since their script leaves no doubt. Close languages are easily
# mistaken for each other, and a wrong name is worse than none.
NAMES = {"ja": "Japanese", "ko": "Korean", "zh": "Chinese"}
# The first that a text has is taken, because Japanese and Korean use Chinese characters too.
_SCRIPTS = {
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "ko": regex.compile(r"\p{Hangul}"),
    "zh": regex.compile(r"\p{Han}"),
} | {code: regex.compile(rf"\p{{{script}}}") for script, (_, code) in SCRIPT_STEMMERS.items()}
# The tag for a language that can't be told.
UNDETERMINED = "und"


def tag_language(text: str) -> str:
    """Return the likeliest language tag of a text, such as `zh`, or "" if nothing in it tells."""
    start = text[:CHARACTERS_READ]
    if (language := read_language(start)) != OTHER_SCRIPT:
        return language
    return next((code for code, script in _SCRIPTS.items() if script.search(start)), UNDETERMINED)


def ask_for_language(recent: Sequence[MemoryRow]) -> Section:
    """Return a line that keeps a reply in the story's language. An English story needs none."""
    tags = [tag for line in recent[-LINES_READ:] if (tag := tag_language(line.text)) != UNKNOWN]
    foreign, request = Counter(filter(is_foreign, tags)), ""
    if foreign.total() * 2 > len(tags):
        name = NAMES.get(foreign.most_common(1)[0][0], "the same language")
        request = f"[Write in {name}, as the story is written. Keep any tags in English.]"
    return Section.of_text("language", gettext_noop("Language"), request)
