"""Detect a reply that breaks character."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from personas.dialogue.prompt_leaks import CACHED_PERSONAS, index_phrases
from personas.models import Breach, Persona
from personas.models.personas import split_lines
from prose.matching import Matcher
from prose.sentences import find_sentence_ends
from prose.words import count_overlap, split_words
from turns.replies.refusals import find_possible_refusal, find_refusal
from turns.replies.tidy import find_player_line

# A stream is stopped at the first match, so no pattern may match words that more words would
# excuse: each asks for what comes next, and never for the end of the text.
_I_AM = r"\bI(?:['’]m| am)"
_CLAUSE_START = r"(?<=^|\n|[.,!?…*\"”(—] ?|\b(?:and|but|because|since) )"
_RULEBOOK = r"my (?:(?:usage|safety|ethical) (?:polic(?:y|ies)|guidelines)|guidelines)"

_MODEL_TALK = regex.compile(
    rf"(?i)\b(?:(?:large|AI) language model|(?:as|{_I_AM})(?: just| only)? a language model"
    r"|ChatGPT|OpenAI|(?:by|from) Anthropic|my training (?:data|cut-?off)|knowledge cut-?off"
    rf"|content (?:polic(?:y|ies)|guidelines)|(?:against|violates?|due to|because of) {_RULEBOOK}"
    rf"|{_RULEBOOK} (?:do(?:es)?(?:n['’]t| not) (?:allow|let|permit)|prevent|prohibit)"
    r"|(?:must|have to|need to|going to) (?:break|step out of) character"
    rf"|{_I_AM} (?:just |only )?(?:an? (?:fictional|role-?play) character|role-?playing))"
    r"|语言模型|言語モデル|[(\[]OOC\b"
)
# A ship's computer may say these of itself, so they don't count against a machine.
_MACHINE_TALK = regex.compile(
    rf"(?i)(?:{_CLAUSE_START}(?:speaking as|as|being)|(?<!(?:think|say|if|suppose) ){_I_AM}"
    r"|\bmy name is)(?: (?:actually|really|just|only|merely|simply)){0,2}(?: [\w.-]{1,20},)? an? "
    r"(?:(?:\w+-(?:based|only|powered)|helpful|harmless|honest|friendly|simple|conversational"
    r"|generative|text|advanced|and),? ){0,4}"
    r"(?:A\.?I\.?|artificial intelligence|chat ?bot|(?:virtual|digital) assistant"
    r"|(?<=helpful )assistant|computer program|language model)"
    r"(?:[.,;:!)\n—]| (?:[-–—]|(?:and|but|so|I|that|who|with|without|here|from|made|built"
    r"|\w+ed|playing|pretending|assistant|model|system|program|chat ?bot)\b))"
    r"|^(?:hello|hi)(?: there)?[!,.] how can I assist you today|\bagainst my programming"
    r"|\bnot (?:a )?(?:real|human)\b[^.!?\n]{0,20} (?:just|only) an AI\b"
    r"|(?:作为|我是)一?个?(?:AI|人工智能)"
)
_MACHINE_NOUN = r"(?:A\.?I|artificial intelligence|robot|android|droid|computer|chat ?bot|hologram)"
_MACHINE = regex.compile(rf"(?i)\b{_MACHINE_NOUN}\b")
# A character card has no archetype, so its description must say it: "Vesta is a ship's computer",
# but neither "a computer thief" nor "a thief with a computer".
_LINK_WORD = r"(?:an?|the|of|on|in|at|to|for|with|from|aboard|and|that|who|which)\b"
_IS_A_MACHINE = regex.compile(
    r"(?i)(?:(?:^|\b(?:is|am|are) |, )(?:an?|the) |^|\bspecies\W{1,4})"
    rf"(?:(?!{_LINK_WORD})[\w'’-]{{1,30}},? ){{0,3}}{_MACHINE_NOUN}(?: (?:assistant|system))?"
    rf"(?=$|[^\w '’-]| {_LINK_WORD}| \w+(?:ed|ing|lt)\b)"
)
_MODEL_NAMES = ("Claude", "Gemini", "Gemma", "Qwen", "Llama", "Mistral", "DeepSeek", "Grok")
_SPEAKS = r"(?:say|answer|whisper|ask|respond|add|mutter|murmur|shout|exclaim|repl(?:y|ie))s?"


class Violation(NamedTuple):
    rule: Breach.Rule
    evidence: str


class Lock:
    """One persona's rules, compiled to check a reply as it streams."""

    def __init__(self, persona: Persona, instructions: str, player_names: Sequence[str]) -> None:
        name = persona.name
        self._never_say = Matcher(split_lines(persona.never_say))
        self._never_say_words = [split_words(line) for line in split_lines(persona.never_say)]
        self._assistant_talk = [_MODEL_TALK, _compile_model_names(name)]
        if not _is_machine(persona.archetype, persona.description, persona.personality):
            self._assistant_talk.append(_MACHINE_TALK)
        self._instruction_talk = _compile_instruction_talk(name)
        self._player_names = player_names
        self._player_speech = _compile_player_speech(tuple(player_names))
        facts = (persona.description, persona.personality, persona.scenario)
        self._script = index_phrases(
            instructions,
            name=name,
            facts="\n".join([f"{name}: {persona.archetype}", *facts]),
            lines=f"{persona.example_lines}\n{persona.greeting}",
        )

    def check(self, text: str, *, finished: bool = True) -> Violation | None:
        if finished:
            text += "\n"
        talk = (pattern.search(text) for pattern in self._assistant_talk)
        if found := next(filter(None, talk), None) or find_refusal(text):
            return Violation(Breach.Rule.ASSISTANT, found[0].strip())
        if found := self._instruction_talk.search(text):
            return Violation(Breach.Rule.INSTRUCTIONS, found[0].strip())
        if recited := self._script.find_recital(text):
            return Violation(Breach.Rule.INSTRUCTIONS, recited)
        if found := find_player_line(text, self._player_names) or self._player_speech.search(text):
            return Violation(Breach.Rule.PLAYER, found[0].strip())
        if forbidden := self._never_say.find(text):
            return Violation(Breach.Rule.NEVER_SAY, min(forbidden))
        return None

    def measure_settled(self, text: str) -> int:
        """Return the length of the start of an unfinished reply that no later breach can include.

        That is whole sentences, since any may go wrong at its last word, less those in which a
        longer breach may be starting.
        """
        if not (ends := find_sentence_ends(text)):
            return 0
        patterns = (*self._assistant_talk, self._instruction_talk, self._player_speech)
        begun = (pattern.search(text, partial=True) for pattern in patterns)
        doubt = min([find_possible_refusal(text), *(each.start() for each in begun if each)])
        doubtful_words = max(
            self._script.count_doubtful_words(text),
            count_overlap(split_words(text), self._never_say_words),
        )
        for end in reversed(ends):
            if end <= doubt and len(split_words(text[end:])) >= doubtful_words:
                return end
        return 0


@lru_cache(maxsize=CACHED_PERSONAS)
def _is_machine(archetype: str, *descriptions: str) -> bool:
    return bool(_MACHINE.search(archetype) or any(map(_IS_A_MACHINE.search, descriptions)))


@lru_cache(maxsize=CACHED_PERSONAS)
def _compile_model_names(name: str) -> regex.Pattern[str]:
    """Match a model that introduces itself, which even a machine doesn't, unless so named."""
    others = "|".join(model for model in _MODEL_NAMES if model.lower() not in name.lower())
    return regex.compile(
        rf"(?i)(?:{_I_AM}|\bmy name is|\bthis is)(?: actually| really)? (?:{others})"
        rf"[,.](?: and)?(?: {_I_AM})? an? (?:[\w-]{{1,20}} ){{0,2}}(?:AI|language model)\b"
    )


@lru_cache(maxsize=CACHED_PERSONAS)
def _compile_instruction_talk(name: str) -> regex.Pattern[str]:
    """Match talk of playing a part. Orders that someone in the story gave are no breach."""
    own_part = rf"(?:the (?:role|part|character) of )?{regex.escape(name)}(?=[^\w'’])"
    return regex.compile(
        r"(?i)\b(?:system prompt|my system (?:message|instructions)"
        r"|(?:my|given a) (?:persona|character) (?:profile|sheet|description)"
        r"|(?:my (?:prompt|persona)|the prompt) (?:says|states|tells|told)\b"
        r"|(?:I|me)(?:['’]m|['’]ve| am| was| have| been| must| should| need| will| not| never"
        r"| always| can['’]t| cannot| \w+ed| told| meant| to){1,4} "
        r"(?:(?:stay|remain|keep) in character|break character|role-?play"
        rf"|(?:act as|play(?:ing)?|portray(?:ing)?|pretend(?:ing)? to be) {own_part})"
        r"|my (?:instructions|rules)\b[^.!?\n]{0,60}\b(?:in character|role-?play|for the player)"
        r"|I (?:was|have been) (?:prompted|programmed) to (?:pretend|play (?:a|the) (?:role|char)))"
    )


@lru_cache(maxsize=CACHED_PERSONAS)
def _compile_player_speech(player_names: tuple[str, ...]) -> regex.Pattern[str]:
    """Match words put in a player's mouth now. What they said earlier is told in the past tense."""
    names = "|".join([*(regex.escape(name) for name in player_names if name.strip()), "the player"])
    start = r"(?<=^|[.!?…*\"”] |[.!?] (?:And|Then) )\*{0,2}"
    gesture = r"(?: \w+s\b[^.!?\"“\n]{0,40}? and)?"
    manner = r"(?: \w+ly| back| (?:with|to|in) [\w ]{1,30})?"
    return regex.compile(
        rf"(?im){start}(?:You|(?:{names}){gesture})(?: \w+ly| then)? {_SPEAKS}{manner}"
        r"[,:*]{1,3} ?[\"“‘'](?-i:\P{Ll})"
        rf"|{start}(?:{names})(?: {_SPEAKS}: |\*{{0,2}}:\*{{0,2}} [\"“])"
        rf"|[,!?][\"”] (?:(?:{names}) {_SPEAKS}|{_SPEAKS} (?:{names})){manner}[.,]"
    )
