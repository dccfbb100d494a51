"""The `{{macros}}` that character cards and lorebooks are written with."""

import re
from random import Random
from typing import NamedTuple

SOMEONE = "the player"
NESTING_LIMIT = 10
DICE_LIMIT = 100

_TOKEN = re.compile(r"(?i)(\{\{(?!\{)|\}\}|<(?:bot|char|user|group|charifnotgroup|start)>)")
_CALL = re.compile(r"(?s)\s*(//|\w+)(?:::|\s?:|\s|(?<=//)|$)(.*)")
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

    def expand(self, text: str) -> str:
        """Return the text with its macros replaced. An unknown one is left as it is.

        What a macro gives is never read again, so a name can't smuggle in another.
        """
        if not has_macros(text):
            return text
        open_calls: list[list[str]] = [[]]
        for number, token in enumerate(_TOKEN.split(text)):
            is_markup = number % 2 == 1
            if is_markup and token == "{{" and len(open_calls) <= NESTING_LIMIT:
                open_calls.append([])
            elif is_markup and token == "}}" and len(open_calls) > 1:
                call = "".join(open_calls.pop())
                open_calls[-1].append(self._evaluate(call, f"{len(text)} {number}"))
            elif is_markup and token.startswith("<"):
                open_calls[-1].append(self._evaluate(token[1:-1], ""))
            else:
                open_calls[-1].append(token)
        return "{{".join(map("".join, open_calls))

    def _evaluate(self, call: str, where: str) -> str:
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
        return f"{{{{{call}}}}}"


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
