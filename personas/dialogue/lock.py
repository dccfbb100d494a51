"""Telling when a reply has broken character."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from personas.models import Breach, Persona
from personas.models.personas import split_lines
from prose.matching import Matcher
from prose.words import split_words
from turns.replies.tidy import find_player_line

# This many words in a row, copied from the instructions, are a recital and no coincidence.
RECITED_WORDS = 9
CACHED_PERSONAS = 256

_MODEL_TALK = regex.compile(
    r"(?i)\b(?:(?:large|AI) language model|(?:as|I['’]m|I am)(?: just| only)? a language model"
    r"|ChatGPT|OpenAI|(?:by|from) Anthropic|my training (?:data|cut-?off)|knowledge cut-?off"
    r"|(?:content|usage|safety) (?:polic(?:y|ies)|guidelines)"
    r"|(?:must|have to|need to) break character"
    r"|(?:can(?:['’]t|not)|unable to|won['’]t) (?:assist with th(?:at|is)"
    r"|(?:help with|comply with|fulfill?) (?:that|this|your) request"
    r"|continue (?:this|the) role-?play))"
    r"|语言模型|言語モデル"
)
# A ship's computer may say these of itself, so they don't count against a machine.
_MACHINE_TALK = regex.compile(
    r"(?i)\b(?:as|I['’]m|I am)(?: just| only| merely)? an? (?:helpful )?(?:A\.?I\b|artificial "
    r"intelligence|chat ?bot|(?:virtual|digital|helpful) assistant|computer program)"
    r"|\bhow (?:can|may) I assist you today|(?:作为|我是)一?个?(?:AI|人工智能)"
)
_MACHINE = regex.compile(
    r"(?i)\b(?:A\.?I|artificial intelligence|robot|android|droid|computer|chat ?bot|hologram)\b"
)
_INSTRUCTION_TALK = regex.compile(
    r"(?i)\b(?:system (?:prompt|message)|I(?: was| am|['’]m|['’]ve been| have been) "
    r"(?:instructed|prompted|programmed) to (?:role-?play|play|act as|pretend)"
    r"|my (?:persona|character) (?:profile|sheet|description))"
)
_PUTS_WORDS_IN_MOUTH = regex.compile(
    r"(?m)(?:^|(?<=[.!?*\"”] ))\*?You (?:say|reply|answer|whisper|ask)[,:] [\"“]"
)


class Violation(NamedTuple):
    rule: Breach.Rule
    evidence: str


class Lock:
    """One persona's rules, ready to be held against a reply as it streams."""

    def __init__(self, persona: Persona, instructions: str, player_names: Sequence[str]) -> None:
        self._never_say = Matcher(split_lines(persona.never_say))
        self._is_machine = bool(_MACHINE.search(persona.archetype))
        self._player_names = player_names
        self._unsayable = _list_unsayable(
            instructions, f"{persona.example_lines}\n{persona.greeting}"
        )

    def check(self, text: str) -> Violation | None:
        found = _MODEL_TALK.search(text) or (
            None if self._is_machine else _MACHINE_TALK.search(text)
        )
        if found:
            return Violation(Breach.Rule.ASSISTANT, found[0])
        if found := _INSTRUCTION_TALK.search(text):
            return Violation(Breach.Rule.INSTRUCTIONS, found[0])
        if recited := _list_runs(text) & self._unsayable:
            return Violation(Breach.Rule.INSTRUCTIONS, " ".join(min(recited)))
        if found := find_player_line(text, self._player_names) or _PUTS_WORDS_IN_MOUTH.search(text):
            return Violation(Breach.Rule.PLAYER, found[0].strip())
        if forbidden := self._never_say.find(text):
            return Violation(Breach.Rule.NEVER_SAY, min(forbidden))
        return None


@lru_cache(maxsize=CACHED_PERSONAS)
def _list_unsayable(instructions: str, sayable: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_list_runs(instructions) - _list_runs(sayable))


def _list_runs(text: str) -> set[tuple[str, ...]]:
    words = split_words(text)
    # In a script without spaces each character is a word, and it takes more of them.
    length = RECITED_WORDS * 2 if len(words) > len(text) / 2 else RECITED_WORDS
    return set(zip(*(words[offset:] for offset in range(length)), strict=False))
