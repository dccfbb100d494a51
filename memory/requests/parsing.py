"""Read what a post asks to have remembered or forgotten. Only speech can ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import prod

import regex

from memory.classifier.labels import (
    FORGETTING,
    MAY_TELL,
    TELLING,
    Label,
    Sentence,
    label_post,
    list_sentences,
)
from memory.recall.terms import find_keywords

REMEMBERING = (Label.REMEMBER, Label.REMEMBER_THAT, Label.REMEMBER_NEXT)
# Of each kind, in one post.
MOST_REQUESTS = 10

# From this chance on, a post is a request to forget what was told just before.
MAY_FORGET = 0.3
SURE_OF_FORGETTING = 0.7
SURE_OF_EVERYTHING = 0.8
SURE_OF_REMEMBERING = 0.55
# "Forget it. I said nothing." asks more surely than either sentence, so those from here on add up.
PART_OF_REQUEST = 0.1
ADDED_SENTENCES = 3
# With this share of a request's chance, a way to read it is tried.
PLAUSIBLE_SHARE = 0.35
SURELY_TELLS = 0.7
# An excuse in the same post tells a little too, and is not the thing to forget.
MORE_THAN_AN_EXCUSE = 0.85

_COMMAND = regex.compile(r"(?is)\s*+/(?:(?P<forget>forget)|remember)(?:[\s:]++(?P<words>.*))?")
_EVERYTHING = regex.compile(r"(?i)(?:everything|all)\W*")
_LAST_PAUSE = regex.compile(r"(?r)[,;，、—–]| - ")


@dataclass(frozen=True)
class Forgetting:
    is_sure: bool = True
    everything: bool = False
    # The sentences that name what is to go.
    subjects: Sequence[Sentence] = ()
    # It means the last thing told, unless a subject is found.
    points_back: bool = False
    # That thing, where the same post told it.
    told: Sequence[Sentence] = ()


@dataclass(frozen=True)
class Remembering:
    # What is to be kept, where the same post tells it.
    told: Sequence[Sentence] = ()
    points_back: bool = False
    # The next turn may tell it.
    points_ahead: bool = False


@dataclass(frozen=True)
class Request:
    forgetting: Forgetting | None = None
    remembering: Remembering | None = None
    # Typed as `/remember` or `/forget`.
    is_command: bool = False
    # What follows `/remember`.
    words: str = ""
    # What a post that asks to forget holds besides.
    rest: Sequence[Sentence] = ()


def is_command(text: str) -> bool:
    return _COMMAND.fullmatch(text) is not None


def read_request(text: str, *, is_prose: bool = False) -> Request | None:
    """Return what the post asks for, if anything."""
    if command := _COMMAND.fullmatch(text):
        return _read_command((command["words"] or "").strip(), forgets=bool(command["forget"]))
    asking = (*FORGETTING, *REMEMBERING)
    speech = [s for s in label_post(text, is_prose=is_prose, looking_for=asking) if not s.is_action]
    if _rate_forgetting(speech) < MAY_FORGET and not any(map(_asks_to_remember, speech)):
        return None
    sentences = label_post(text, is_prose=is_prose, looking_for=(*asking, *TELLING))
    speech = [each for each in sentences if not each.is_action]
    if (forgetting := _read_forgetting(speech)) is None:
        remembering = _read_remembering(speech)
        return Request(remembering=remembering) if remembering else None
    first = next(at for at, each in enumerate(speech) if _asks_to_forget(each))
    # With no subject, any of the words before the request may be what it means.
    meant = set() if forgetting.subjects else set(speech[:first])
    meant.update(filter(_asks_to_forget, speech))
    rest = [each for each in sentences if each not in meant]
    remembering = _read_remembering(
        [s for s in rest if not s.is_action and s not in forgetting.told]
    )
    # Only what the post tells is kept, since all that it could point at may be about to go.
    kept = Remembering(remembering.told) if remembering and remembering.told else None
    return Request(forgetting, kept, rest=rest)


def keep_telling(sentences: Sequence[Sentence], chance: float = MAY_TELL) -> list[Sentence]:
    return [each for each in sentences if each.chance(*TELLING) >= chance]


def _read_command(words: str, *, forgets: bool) -> Request:
    if not forgets:
        told = list_sentences(words)[:MOST_REQUESTS]
        return Request(
            remembering=Remembering(told, points_back=not told), is_command=True, words=words
        )
    if _EVERYTHING.fullmatch(words):
        forgetting = Forgetting(everything=True)
    elif find_keywords(words):
        forgetting = Forgetting(subjects=[Sentence(words, is_action=False)])
    else:
        forgetting = Forgetting(points_back=True)
    return Request(forgetting, is_command=True)


def _rate_forgetting(speech: Sequence[Sentence]) -> float:
    chances = (each.chance(*FORGETTING) for each in set(speech) if _asks_to_forget(each))
    return 1 - prod(1 - chance for chance in nlargest(ADDED_SENTENCES, chances))


def _read_forgetting(speech: Sequence[Sentence]) -> Forgetting | None:
    if (chance := _rate_forgetting(speech)) < MAY_FORGET:
        return None
    if any(each.chance(Label.FORGET_ALL) >= SURE_OF_EVERYTHING for each in speech):
        return Forgetting(everything=True)
    least = min(MAY_FORGET, max(each.chance(*FORGETTING) for each in speech))
    asking = [each for each in speech if each.chance(*FORGETTING) >= least][:MOST_REQUESTS]

    def keep_plausible(*labels: Label) -> list[Sentence]:
        return [s for s in asking if s.chance(*labels) >= PLAUSIBLE_SHARE * s.chance(*FORGETTING)]

    pointing = keep_plausible(Label.FORGET_LAST, Label.FORGET_ALL)
    before = [*speech[: speech.index(pointing[0])], *_find_lead(pointing[0])] if pointing else []
    is_sure = chance >= SURE_OF_FORGETTING
    if not (is_sure or pointing):
        return None
    return Forgetting(
        is_sure,
        subjects=keep_plausible(Label.FORGET_SUBJECT) if is_sure else (),
        points_back=bool(pointing),
        told=keep_telling(before, MORE_THAN_AN_EXCUSE),
    )


def _find_lead(request: Sentence) -> list[Sentence]:
    """Return what comes before an afterthought, as in "I took the ledger, forget that"."""
    pause = _LAST_PAUSE.search(request.text)
    return label_post(request.text[: pause.start()], looking_for=TELLING) if pause else []


def _asks_to_forget(sentence: Sentence) -> bool:
    return sentence.chance(*FORGETTING) >= PART_OF_REQUEST and not _asks_to_remember(sentence)


def _asks_to_remember(sentence: Sentence) -> bool:
    return sentence.chance(*REMEMBERING) >= SURE_OF_REMEMBERING


def _read_remembering(speech: Sequence[Sentence]) -> Remembering | None:
    asking = [each for each in speech if _asks_to_remember(each)][:MOST_REQUESTS]
    bare = [s for s in asking if max(REMEMBERING, key=s.chance) != Label.REMEMBER]
    told = [each for each in asking if each not in bare]
    if not bare:
        return Remembering(told) if told else None
    is_ahead = bare[0].chance(Label.REMEMBER_NEXT) > bare[0].chance(Label.REMEMBER_THAT)
    at = speech.index(bare[0])
    before, after = (
        keep_telling([each for each in side if each not in bare])
        for side in (speech[:at], speech[at + 1 :])
    )
    told += (after or before) if is_ahead else (before or after)
    if told := [each for each in dict.fromkeys(speech) if each in told][:MOST_REQUESTS]:
        return Remembering(told)
    return Remembering(points_back=True, points_ahead=is_ahead)
