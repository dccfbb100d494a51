"""The `${questions}` that a world asks when an adventure starts."""

import re
from collections.abc import Iterable, Mapping

from prose.quoting import quote
from prose.words import split_words

UNKNOWN_NAME = "Stranger"
UNKNOWN_ANSWER = "something"

_PLACEHOLDER = re.compile(r"\$\{([^{}\n]*+)\}")
# Matched against a question's words. "Your dog's name" and "the name of your ship" don't count.
_ASKS_OWN_NAME = re.compile(
    r"^(?:(?:character|player|user|first|full) )*name$"
    r"|\b(?:your|thy) (?:(?:character|hero|player|own|first|full) )*name\b(?! (?:for|of)\b)"
    r"|^(?:enter|choose) (?:a )?(?:character )?name$"
    r"|^name your (?:character|hero)$"
    r"|^(?:who are you|what are you called|what (?:do|should|shall) \w+ call you)$"
)


def find_questions(texts: Iterable[str]) -> list[str]:
    """Return each question once, in order of first appearance."""
    questions = (question.strip() for text in texts for question in _PLACEHOLDER.findall(text))
    return list(dict.fromkeys(question for question in questions if question))


def fill_answers(text: str, answers: Mapping[str, str]) -> str:
    """Put each answer, or a neutral word, in place of its question. Answers are never expanded."""

    def answer(placeholder: re.Match[str]) -> str:
        question = placeholder[1].strip()
        if not question:
            return placeholder[0]
        fallback = UNKNOWN_NAME if _asks_own_name(question) else UNKNOWN_ANSWER
        return answers.get(question, "").strip() or fallback

    return _PLACEHOLDER.sub(answer, text)


def quote_answers(answers: Mapping[str, str]) -> dict[str, str]:
    """Return the answers as they may stand in a prompt."""
    return {question: quote(answer) for question, answer in answers.items()}


def find_player_name(answers: Mapping[str, str]) -> str:
    """Return the answer to the question that asks the player's own name, or ""."""
    names = (answer.strip() for question, answer in answers.items() if _asks_own_name(question))
    return next(filter(None, names), "")


def _asks_own_name(question: str) -> bool:
    return bool(_ASKS_OWN_NAME.search(" ".join(split_words(question))))
