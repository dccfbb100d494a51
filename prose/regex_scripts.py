"""A character card's regex scripts: rules that find text and replace it, as SillyTavern's do."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, IntEnum, auto
from functools import cache, lru_cache, partial
from typing import Any

import regex
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator
from pydantic.alias_generators import to_camel

from prose.macros import Macros
from prose.regex_keys import (
    COMPILED_CHARACTERS_LIMIT,
    PATTERN_SECONDS,
    TURN_SECONDS,
    WRITTEN_OUT_LIMIT,
    BadPattern,
    compile_pattern,
    is_pattern,
    measure_pattern,
)

SCRIPTS_LIMIT = 100
TRIM_STRINGS_LIMIT = 100
# Of one replacement, and of all that one script may write into one text.
REPLACEMENT_LIMIT = 200_000
CACHED_PATTERNS = 256

_GROUP = regex.compile(r"\$(\d{1,2})|\$<(\w+)>")
_MACRO = regex.compile(r"\{\{[^{}]*+\}\}")


class Source(IntEnum):
    """Whose text a script reads, by SillyTavern's numbers for its `placement`."""

    PLAYER = 1
    CHARACTER = 2
    CARD = 5


class Stage(Enum):
    STORE = auto()
    EDIT = auto()
    DISPLAY = auto()
    PROMPT = auto()


class RegexScript(BaseModel):
    """One script, read from SillyTavern's names for its fields."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True)

    script_name: str = ""
    find_regex: str = ""
    replace_string: str = ""
    trim_strings: tuple[str, ...] = ()
    placement: tuple[int, ...] = ()
    disabled: bool = False
    markdown_only: bool = False
    prompt_only: bool = False
    run_on_edit: bool = False
    substitute_regex: int = 0
    min_depth: int | None = None
    max_depth: int | None = None

    @model_validator(mode="before")
    @classmethod
    def drop_blanks(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value not in (None, "")}
        return given

    @field_validator("min_depth", "max_depth")
    @classmethod
    def read_unlimited(cls, depth: int) -> int | None:
        return depth if depth >= 0 else None

    def __str__(self) -> str:
        return f"The regex script “{(self.script_name or self.find_regex)[:60]}”"

    def acts_on(self, source: Source, stage: Stage, depth: int | None = None) -> bool:
        """`depth` counts the turns that came after the text."""
        is_lasting = not (self.markdown_only or self.prompt_only)
        stages = {
            Stage.STORE: is_lasting,
            Stage.EDIT: is_lasting and self.run_on_edit,
            Stage.DISPLAY: self.markdown_only,
            Stage.PROMPT: self.prompt_only,
        }
        if depth is not None and self.max_depth is not None and depth > self.max_depth:
            return False
        is_deep_enough = depth is None or depth >= (self.min_depth or 0)
        return is_deep_enough and stages[stage] and source in self.placement


class ScriptFailed(Exception):
    """Its message completes a sentence about the script."""


def read_scripts(written: Sequence[object]) -> list[RegexScript]:
    """Return those that are switched on, leaving out any that can't be read."""
    scripts = []
    for each in written[:SCRIPTS_LIMIT]:
        with suppress(ValidationError):
            scripts.append(RegexScript.model_validate(each))
    return [script for script in scripts if script.find_regex and not script.disabled]


def find_faults(written: Sequence[object]) -> Iterator[str]:
    """Yield a sentence for each script that can't run. One that is switched off may be broken."""
    if len(written) > SCRIPTS_LIMIT:
        yield f"A character can have only {SCRIPTS_LIMIT} regex scripts."
    checker = ScriptRunner([])
    for number, each in enumerate(written[:SCRIPTS_LIMIT], 1):
        try:
            script = RegexScript.model_validate(each)
            if script.find_regex and not script.disabled:
                checker.compile(script, Macros())
        except ValidationError as error:
            field = next(iter(error.errors()[0]["loc"]), "form")
            yield f"Regex script {number} can't be used: its {field} isn't valid."
        except ScriptFailed as fault:
            yield f"{script} {fault}."


class ScriptRunner:
    """Runs scripts for one prompt, turn or page, within the limits on patterns.

    A script that fails leaves the text as it was, adds a warning, and isn't tried again.
    """

    def __init__(self, scripts: Sequence[RegexScript], *, seconds: float = TURN_SECONDS) -> None:
        self.scripts = list(scripts)
        self._seconds = seconds
        self._compiled: dict[str, regex.Pattern[str]] = {}
        self._compiled_length = 0

    def run(
        self,
        text: str,
        macros: Macros,
        source: Source,
        stage: Stage,
        *,
        limit: int,
        depth: int | None = None,
    ) -> str:
        """Return the text as the scripts leave it. None may make it longer than `limit`."""
        for script in [each for each in self.scripts if each.acts_on(source, stage, depth)]:
            try:
                text = text and self._run_one(script, text, macros, max(limit, len(text)))
            except ScriptFailed as fault:
                self.scripts.remove(script)
                macros.warn(f"{script} {fault}, so it was skipped.")
        return text

    def compile(self, script: RegexScript, macros: Macros) -> regex.Pattern[str]:
        """Return the script's pattern, or raise `ScriptFailed`."""
        if len(script.replace_string) > REPLACEMENT_LIMIT:
            raise ScriptFailed(f"has a replacement of over {REPLACEMENT_LIMIT:,} characters")
        if len(script.trim_strings) > TRIM_STRINGS_LIMIT:
            raise ScriptFailed(f"has over {TRIM_STRINGS_LIMIT} texts to trim")
        if len(key := script.find_regex) > WRITTEN_OUT_LIMIT:
            raise ScriptFailed(f"has a pattern of over {WRITTEN_OUT_LIMIT:,} characters")
        key = key if is_pattern(key) else f"/{key}/"
        if script.substitute_regex:
            # Always escaped, so that no player's name is read as a pattern.
            key = _MACRO.sub(lambda call: regex.escape(macros.preview().expand(call[0])), key)
        if key not in self._compiled:
            try:
                self._compiled_length += measure_pattern(key)
                if self._compiled_length > COMPILED_CHARACTERS_LIMIT:
                    raise BadPattern("the scripts have too many patterns")
                self._compiled[key] = _compile_once(key)
            except BadPattern as fault:
                raise ScriptFailed(f"can't be used: {fault}") from fault
        return self._compiled[key]

    def _run_one(self, script: RegexScript, text: str, macros: Macros, limit: int) -> str:
        if self._seconds <= 0:
            raise ScriptFailed("had no time left")
        pattern = self.compile(script, macros)
        started = time.thread_time()
        try:
            matches = _find_matches(script, pattern, text)
            return _replace(script, text, matches, macros, limit) if matches else text
        except TimeoutError:
            raise ScriptFailed("is too slow") from None
        finally:
            self._seconds -= time.thread_time() - started


def _find_matches(
    script: RegexScript, pattern: regex.Pattern[str], text: str
) -> list[regex.Match[str]]:
    finds_all = is_pattern(script.find_regex) and "g" in script.find_regex.rpartition("/")[2]
    deadline, matches = time.thread_time() + PATTERN_SECONDS, []
    for match in pattern.finditer(text, timeout=PATTERN_SECONDS, concurrent=False):
        matches.append(match)
        if not finds_all:
            break
        if time.thread_time() > deadline:
            raise TimeoutError
    return matches


def _replace(
    script: RegexScript, text: str, matches: Sequence[regex.Match[str]], macros: Macros, limit: int
) -> str:
    """Replace every match. If that fails, no variable has changed."""
    too_long = ScriptFailed(f"would make a text longer than {limit:,} characters")
    if len(script.replace_string) * len(matches) > REPLACEMENT_LIMIT:
        raise too_long
    # As macros, the groups' words are put in without being read for macros themselves.
    template = _GROUP.sub(lambda g: f"{{{{match::{g[1] or g[2]}}}}}", script.replace_string)
    trimmed = [macros.preview().expand(each) for each in script.trim_strings]
    trial = macros.preview(warns=True)
    pieces, end, length = [], 0, len(text)
    for match in matches:
        each = trial._replace(
            read_group=cache(partial(_read_group, match, trimmed)),
            turn_seed=f"{macros.turn_seed} {match.start()}",
        )
        pieces += [text[end : match.start()], each.expand(template)]
        end, length = match.end(), length + len(pieces[-1]) - len(match[0])
        if length > limit:
            raise too_long
    if macros.variables and trial.variables:
        macros.variables.written = trial.variables.written
    return "".join(pieces) + text[end:]


_compile_once = lru_cache(maxsize=CACHED_PATTERNS)(compile_pattern)


def _read_group(match: regex.Match[str], trimmed: Sequence[str], name: str) -> str:
    try:
        words = match[int(name) if name.isdecimal() else name or 0] or ""
    except (IndexError, OverflowError, ValueError):
        return ""
    for each in trimmed:
        words = words.replace(each, "")
    return words
