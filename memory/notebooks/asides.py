"""Telling what is worth remembering or forgetting from the talk around it."""

import regex

from memory.recall.terms import find_keywords
from prose.sentences import split_sentences

_NOISES = """actually ah alright anyway bye cool dammit damn dear er fine god gods good goodbye got
    great haha heavens hello hey hi hm hmm lmao lol nah nice no nope nvm oh ok okay omg oops please
    pls really right shit sure thank thanks ugh uh um wait well whoops wow yeah yep yes"""
_LEAD_UPS = "carefully closely important listen look need one something thing things want"
_EXCUSES = """apologies apologize bad blurted didn't drunk dumb foolish idiot isn't joke joking
    kidding lie lied lying mean meant mind misspoke mistake never nevermind nonsense not nothing
    rambling regret rude said say saying second shouldn't silly slipped sorry spoke stupid talk
    talking thinking thought thoughts tipsy tired told true wasn't wish wrong"""
_PLEAS = """anybody anyone anything between can't don't else ever hear heard keep know nobody
    promise quiet secret soul stays swear tell trust understand won't word"""
_FILLER = frozenset(f"{_NOISES} {_LEAD_UPS} {_EXCUSES} {_PLEAS}".split())
_SET_EXCUSE = regex.compile(
    r"(?i)\b(?:too much to drink|one too many|been drinking|the \w+ talking|take (?:that|it) back"
    r"|slip of the tongue|out loud|came over me|got into me|long (?:day|night))\b"
)
_COMMENT = regex.compile(r"(?i)\W*(?:\w+, )?that (?:was|sounded|came)\b\D*")
_NAME_LIKE_A_VERB = regex.compile(r"\bWill\b(?! \w)")


def is_aside(text: str) -> bool:
    """Say whether the text is only small talk, an excuse or a plea for silence."""
    return all(map(_is_aside, split_sentences(text)))


def _is_aside(sentence: str) -> bool:
    telling = set(find_keywords(_SET_EXCUSE.sub("", sentence).replace("’", "'"))) - _FILLER
    if _COMMENT.fullmatch(sentence):
        return len(telling) <= 1  # "That was careless of me."
    return not telling and not _NAME_LIKE_A_VERB.search(sentence)
