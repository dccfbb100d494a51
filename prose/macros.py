"""The `{{macros}}` that character cards and lorebooks are written with."""

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from prose import time_macros
from prose.quoting import quote
from prose.time_macros import Now
from prose.variables import Key, OverLimit, Variables

SOMEONE = "the player"
NESTING_LIMIT = 10
DICE_LIMIT = 100
# Of all that the macros in one text may give.
EXPANSION_LIMIT = 200_000
WARNINGS_LIMIT = 5
TOO_MUCH_TEXT = f"Some macros are left out: they add over {EXPANSION_LIMIT:,} characters to a text."

_TOKEN = re.compile(r"(?i)(\{\{(?!\{)|\}\}|<(?:bot|char|user|group|charifnotgroup|start)>)")
_CALL = re.compile(r"(?s)\s*(//|\w+)(?:::|\s?:|\s|(?<=//)|(?<=_UTC)|(?<=_utc)|$)(.*)")
_VARIABLE = re.compile(r"(get|set|add|inc|dec)(global)?var")
_SETTER = re.compile(r"(?i)\{\{((?:set|add|inc|dec)(?:global)?var)::([^{}]*+)\}\}")
_NAME = re.compile(r"\{\{\s?(#?[^\W\d]\w{0,39}+)(?=[:}\s+-])")
_OTHER_NAMES = frozenset(
    (
        *("char", "bot", "user", "group", "charifnotgroup", "original", "comment", "hidden_key"),
        *("start", "noop", "trim", "newline", "reverse", "random", "pick", "roll", "timediff"),
        "match",
    )
)
_DICE = re.compile(r"(?i)(?:(\d{0,3})d)?(\d{1,6})([+-]\d{1,6})?")
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
_PLAYER = re.compile(r"(?i)\{\{user\}\}|<user>")
_CHARACTER = re.compile(r"(?i)\{\{\s*+(?:char|bot)\s*+\}\}|<(?:char|bot)>")
_HIDDEN_KEY = re.compile(r"(?i)\{\{hidden_key:([^{}]*+)\}\}")


class Macros(NamedTuple):
    """What macros stand for in one prompt. The same values always give the same text."""

    char: str = ""
    user: str = SOMEONE
    # Everyone in the scene, if `char` isn't alone there.
    group: str = ""
    # Decides `pick`, which holds for a whole adventure.
    lasting_seed: str = ""
    # Decides `random` and `roll`, which change with every turn.
    turn_seed: str = ""
    original: str = ""
    # With none, every variable is empty and stays so.
    variables: Variables | None = None
    read_now: Callable[[], Now] = Now
    # In a regex script's replacement: the words of a group, by its number or name.
    read_group: Callable[[str], str] | None = None
    # What a persona's regex scripts do to a card's text.
    rewrite_card: "Callable[[str, Macros], str] | None" = None
    # Collects what the player should be told.
    warnings: list[str] | None = None

    @property
    def changes(self) -> dict[Key, str]:
        """The variables that the texts so far have changed."""
        return self.variables.changes if self.variables else {}

    def preview(self, *, warns: bool = False) -> "Macros":
        """Return macros that give the same, but whose changes of variables don't reach these."""
        variables = self.variables.copy() if self.variables else None
        return self._replace(variables=variables, warnings=self.warnings if warns else None)

    def warn(self, warning: str) -> None:
        if self.warnings is not None and warning not in self.warnings:
            self.warnings[:] = [*self.warnings, warning][:WARNINGS_LIMIT]

    def expand_card(self, text: str) -> str:
        text = self.expand(text)
        return self.rewrite_card(text, self) if self.rewrite_card else text

    def run_setters(self, line: str) -> None:
        """Make the changes of variables that a player or a model wrote. No other macro is run."""
        for name, argument in _SETTER.findall(line):
            variable, _, value = argument.partition("::")
            self._evaluate(f"{name}::{variable}::{quote(value)}", "")

    def expand(self, text: str) -> str:
        """Return the text with its macros replaced. An unknown one is left as it is.

        What a macro gives is never read again, so a name can't smuggle in another.
        """
        if not has_macros(text):
            return text
        open_calls: list[list[str]] = [[]]
        room = EXPANSION_LIMIT
        for number, token in enumerate(_TOKEN.split(text)):
            is_markup = number % 2 == 1
            if is_markup and token == "{{" and len(open_calls) <= NESTING_LIMIT:
                open_calls.append([])
            elif is_markup and token == "}}" and len(open_calls) > 1:
                call = "".join(open_calls.pop())
                if room <= 0:
                    self.warn(TOO_MUCH_TEXT)
                    continue
                words = self._evaluate(call, f"{len(text)} {number}", is_inner=bool(open_calls[1:]))
                open_calls[-1].append(words)
                room -= max(len(words) - len(call), 0)
            elif is_markup and token.startswith("<"):
                open_calls[-1].append(self._evaluate(token[1:-1], ""))
            else:
                open_calls[-1].append(token)
        return "{{".join(map("".join, open_calls))

    def _evaluate(self, call: str, where: str, *, is_inner: bool = False) -> str:
        parsed = _CALL.fullmatch(call)
        name, argument = (parsed[1].lower(), parsed[2]) if parsed else ("", "")
        match name:
            case "char" | "bot":
                return self.char
            case "user":
                return " ".join(self.user.split())
            case "group" | "charifnotgroup":
                return self.group or self.char
            case "original":
                return self.original
            case "//" | "comment" | "hidden_key" | "start" | "noop" | "trim":
                return ""
            case "newline":
                return "\n"
            case "reverse":
                return argument[::-1]
            case "random" | "pick":
                seed = self.turn_seed if name == "random" else self.lasting_seed
                return Random(f"{seed} {where} {call}").choice(_list_options(argument))
            case "roll" if dice := _DICE.fullmatch(argument.replace(" ", "")):
                return str(_roll(dice, Random(f"{self.turn_seed} {where} {call}")))
            case "match" if self.read_group:
                # Within another macro, someone's words may become a variable, and so reach prompts.
                return quote(self.read_group(argument)) if is_inner else self.read_group(argument)
            case "timediff":
                return time_macros.describe_difference(argument)
            case _ if name in time_macros.NAMES:
                return time_macros.tell_time(name, argument, self.read_now())
            case _ if use := _VARIABLE.fullmatch(name):
                variable, _, value = argument.partition("::")
                return self._use_variable(use[1], Key(variable.strip(), bool(use[2])), value)
        return f"{{{{{call}}}}}"

    def _use_variable(self, verb: str, key: Key, value: str) -> str:
        variables = self.variables or Variables()
        try:
            if verb == "set":
                variables.set(key, value)
            elif verb != "get":
                variables.add(key, {"inc": "1", "dec": "-1"}.get(verb, value))
            return "" if verb in ("set", "add") else variables.insert(key)
        except OverLimit as fault:
            self.warn(str(fault))
            return ""


def list_unknown_macros(text: str) -> list[str]:
    """Return the names of the macros that `expand` would leave as they are."""
    known = _OTHER_NAMES | time_macros.NAMES
    names = _NAME.findall(text)
    return [n for n in names if n.lower() not in known and not _VARIABLE.fullmatch(n.lower())]


def has_macros(text: str) -> bool:
    return ("{{" in text or "<" in text) and _TOKEN.search(text) is not None


def names_player(text: str) -> bool:
    return _PLAYER.search(text) is not None


def name_character(text: str, name: str) -> str:
    """Return the text with the name in place of `{{char}}`, and every other macro as it is."""
    return _CHARACTER.sub(lambda _: name, text)


def reveal_hidden_keys(text: str) -> str:
    """Return the text with the words that are there only to fire other cards."""
    return _HIDDEN_KEY.sub(r" \1 ", text)


def _list_options(argument: str) -> list[str]:
    if "::" in argument:
        return argument.split("::")
    return [option.replace("\\,", ",").strip() for option in _UNESCAPED_COMMA.split(argument)]


def _roll(dice: re.Match[str], rng: Random) -> int:
    count, sides = min(int(dice[1] or 1), DICE_LIMIT), max(int(dice[2]), 1)
    return sum(rng.randint(1, sides) for _ in range(count)) + int(dice[3] or 0)
