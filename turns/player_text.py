"""Validate the text that a player types, and phrase an action as a line of the story."""

# ruff: noqa: SIM905 (word lists read best as text)

from itertools import dropwhile

import regex

from prose import english
from prose.cleaning import clean_text
from prose.posts import find_unspoken
from prose.words import load_foreign_words, split_words
from turns.errors import Invalid
from turns.models.log import TURN_TEXT_LIMIT

# A bare command gets its "You" only on evidence that it is English and starts with a verb.
_OBJECT_OPENERS = frozenset("the my myself your his her him their them".split())
_PREPOSITIONS = frozenset(
    """about above across after along around at before behind below beneath beside by down for from
    in inside into near of off on onto out outside over through to toward towards under up with
    without""".split()
)
_NOT_VERBS = _PREPOSITIONS | frozenset(
    """all and as both but finally he hello hey hi how if it maybe meanwhile no now oh ok okay once
    perhaps please she since so suddenly then they until we what when where while who why
    yes""".split()
)
_MODALS = frozenset("can could may might must shall should will would".split())
_SECOND_PERSON = {
    "i": "you",
    "i am": "you are",
    "i was": "you were",
    "i wasn't": "you weren't",
    "me": "you",
    "my": "your",
    "myself": "yourself",
}
# Whatever is quoted or follows a colon is the player's speech, and stays in the first person.
_SPEECH = r"""["“„«][^"“”»]*+["“”»]?|(?<!\w)['‘](?:[^'’]|['’](?=\w))*+|:(?!\d).*+"""
_REGNAL_NUMBER = r"(?-i:(?<=\p{Lu}\p{Ll}{1,20} )I(?= and\b| of\b|[,.]|$))"  # Henry I
_PRONOUN = regex.compile(
    rf"(?:{_SPEECH}|{_REGNAL_NUMBER})(*SKIP)(*FAIL)"
    r"|(?<![\w.-])(?:i(?: am| wasn['’]t| was|['’]m)?|me|my|myself|your?)(?![\w-]|\.\w)",
    regex.IGNORECASE,
)
_SENTENCE_START = regex.compile(r"(?<=^|[.!?][\"”]? )")
_FIRST_PERSON_START = regex.compile(r"I['’ ]|i(?:['’]| am )")
_POSSESSIVE_START = regex.compile(r"\w++['’]s\b")
_QUOTED = regex.compile(r'["“]([^"“”]+)["”]')
_OWN_MARKUP = regex.compile(r'^\*|\*$|["“”]')
_LACKS_FULL_STOP = regex.compile(r"(?<=[\p{Cased}\d])")

# Characters that take no room on a page, and so can't make a text by themselves.
_INVISIBLE = " \t\n\u00a0\u200b\u200c\u200d\u2060\u3000"


def phrase_action(mode: str, text: str, *, speaker: str | None = None, to: str = "") -> str:
    """Return a do, say or whisper as one line, without the "> " that marks it in a prompt.

    It reads in the second person or, given a `speaker`, as someone else would see it.
    """
    text = " ".join(text.split())
    if mode == "do":
        return f"{speaker}: *{text.strip('* ')}*" if speaker else _phrase_do_action(text)
    if mode not in ("say", "whisper"):
        raise ValueError(f"An action in the mode {mode!r} has no phrasing.")

    if stays_as_typed(mode, text):
        words, speaker = text, speaker or "You"
    else:
        words = _add_full_stop(quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text)
    addressee = f" to {to}" if to else ""
    if not speaker:
        return f'You {mode}{addressee}, "{words}"'
    manner = f"whispering{addressee}" if mode == "whisper" else addressee.strip()
    return f"{speaker} ({manner}): {words}" if manner else f"{speaker}: {words}"


def stays_as_typed(mode: str, text: str) -> bool:
    """Say whether speech has its own gestures, quotes or asides, and so can't be quoted."""
    return (
        mode in ("say", "whisper")
        and not _QUOTED.fullmatch(text)
        and bool(_OWN_MARKUP.search(text) or find_unspoken(text))
    )


def list_typed_words(line: str) -> list[str]:
    """Return the words of a phrased action, less any that the phrasing may have put there."""
    added = {
        "say",
        "whisper",
        "to",
        "re",
        *regex.findall(r"\w+", " ".join(_SECOND_PERSON.values())),
    }
    words = regex.findall(r"\w+", line)
    return [word for word in words if word.lower() not in added]


def _phrase_do_action(text: str) -> str:
    """Put an English Do action in the second person. When in doubt, leave it as typed."""
    text = text.removeprefix("> ")
    if text.startswith("*") and text.endswith("*") and text.count("*") == 2:
        text = text[1:-1].strip()
    words = split_words(text)
    if not words or not text[0].isalpha() or _POSSESSIVE_START.match(text):
        return text
    if words[0] == "you":
        return _add_full_stop("Y" + text[1:])
    if _FIRST_PERSON_START.match(text) or (words[0] == "i" and _is_command(words[1:])):
        return _add_full_stop(_swap_person(text))
    if _is_command(words) and not (text[0].isupper() and _starts_with_subject(words)):
        return _add_full_stop(_swap_person(f"{text[0].lower()}{text[1:]}", subject="You "))
    return text


def _is_command(words: list[str]) -> bool:
    first, second, *_ = [*words, "", ""]
    if first in _NOT_VERBS or first in _MODALS or second in ("is", "was", "has"):
        return False
    if first.endswith("ly") and _is_command(words[1:3]):
        return True
    is_inflected = first.endswith(("s", "ed", "ing")) and not first.endswith("ss")
    # As in "dry off by the fire", more than one may come before the object.
    has_object = next(dropwhile(_PREPOSITIONS.__contains__, words[1:]), "") in _OBJECT_OPENERS
    if first == "don't" or (first.isascii() and not is_inflected and has_object):
        return True
    if not english.is_base_verb(first):
        return False
    if second in load_foreign_words() and not english.is_noun(second):
        return False
    return not english.is_modifier(first) or english.is_everyday_verb(first)


def _starts_with_subject(words: list[str]) -> bool:
    """Tell "Bob smiles" and "Mark and I leave" from "Pick flowers"."""
    first, second, third, *_ = [*words, "", ""]
    if (second, third) == ("and", "i"):
        return True
    if not english.is_noun(first) or not english.is_inflected_verb(second):
        return False
    return third in _OBJECT_OPENERS or not english.is_everyday_verb(first)


def _swap_person(text: str, *, subject: str = "") -> str:
    # In "I give you my sword", "you" is already someone else.
    if {"you", "your"} & {pronoun.lower() for pronoun in _PRONOUN.findall(text)}:
        return subject + text
    return _PRONOUN.sub(_swap_pronoun, subject + text)


def _swap_pronoun(match: regex.Match[str]) -> str:
    pronoun = match[0].lower().replace("’", "'")
    swapped = "you're" if pronoun == "i'm" else _SECOND_PERSON.get(pronoun, pronoun)
    return swapped.capitalize() if _SENTENCE_START.match(match.string, match.start()) else swapped


def _add_full_stop(text: str) -> str:
    return f"{text}." if _LACKS_FULL_STOP.match(text, len(text)) else text


def require_text(field: str, text: str, *, limit: int = TURN_TEXT_LIMIT) -> str:
    """Return what someone typed, cleaned, or refuse it as empty or too long."""
    text = clean_text(text).strip()
    if not text.strip(_INVISIBLE):
        raise Invalid(field, f"The {field} can't be empty.")
    if len(text) > limit:
        raise Invalid(field, f"The {field} has {len(text):,} characters. The limit is {limit:,}.")
    return text
