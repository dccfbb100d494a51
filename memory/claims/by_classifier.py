"""Make claims of a turn's own sentences, with no model. In doubt, no fact is filed."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from memory.claims.claim import Claim
from memory.classifier.denials import may_deny
from memory.classifier.labels import TELLING, Label, Sentence, label_post, measure_likeness
from memory.models import ClaimKind, Note
from memory.notebooks.storage import NoteSource
from memory.witnessing import SURE_OF_LIE
from turns.models import Turn

# The chances from which a sentence counts as each of these.
SURE_OF_FACT = 0.85
SURE_OF_TOPIC = 0.7
SURE_OF_PROMISE = 0.6
SURE_OF_EVENT = 0.5
# What a player tells someone, or a game reports, is news unless it is plainly chatter.
NOT_PLAINLY_CHATTER = 0.2
# A narrator makes much of little, so its events are passed on only from here.
SURE_OF_NARRATED_NEWS = 0.9
# What is told of oneself is passed on, but is never the talk of the town.
PERSONAL_NEWS = 0.34
MOST_CLAIMS = 8
SETTLING_LIKENESS = 0.5
# Until this many turns have passed, talk of a promise is still part of making it.
SETTLING_TURNS = 4

_TOLD_MODES = (Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.OBSERVED)


def read_with_classifier(turn: NoteSource) -> list[Claim]:
    """Return the surest claims of one turn, in the order in which they were made."""
    sentences = label_post(turn.text, is_prose=turn.is_prose, looking_for=TELLING)
    if any(each.is_action and each.chance(Label.LIE) >= SURE_OF_LIE for each in sentences):
        return []  # Only the liar and the narrator still have such words.
    distinct = {sentence.text: sentence for sentence in sentences}.values()
    found = {claim: each for each in distinct if (claim := _make_claim(turn, each))}
    kept = nlargest(MOST_CLAIMS, found, key=lambda claim: found[claim].chance(*TELLING))
    return [claim for claim in found if claim in kept]


def find_settled(claim: Claim, promises: Sequence[Note]) -> Note | None:
    """Return the open promise whose matter a later claim of the same speaker takes up."""
    likeness = {
        promise: measure_likeness(claim.words, promise.words)
        for promise in _list_own(claim.source, promises)
    }
    alike = [promise for promise, value in likeness.items() if value >= SETTLING_LIKENESS]
    return max(alike, key=likeness.__getitem__, default=None)


def _list_own(source: NoteSource, promises: Sequence[Note]) -> Iterator[Note]:
    for promise in promises:
        made = promise.memory
        is_past = made.thread_id != source.thread_id or (
            made.position + SETTLING_TURNS <= source.position
        )
        if is_past and source.is_called(promise.about):
            yield promise


def _make_claim(turn: NoteSource, sentence: Sentence) -> Claim | None:
    # Only of a player is prose known to be about its writer.
    is_own = not turn.is_narration and (not sentence.is_action or bool(turn.player_id))
    is_told = turn.mode in _TOLD_MODES and not sentence.is_action
    is_narrators = turn.is_narration and turn.mode in (Turn.Mode.REPLY, Turn.Mode.OPENING)
    news = sentence.chance(Label.NEWS)
    if is_own and sentence.chance(Label.FACT, Label.REMEMBER) >= SURE_OF_FACT:
        kind, newsworthiness = ClaimKind.FACT, PERSONAL_NEWS * is_told
    elif is_own and sentence.chance(Label.PROMISE) >= SURE_OF_PROMISE:
        kind, newsworthiness = ClaimKind.PROMISE, PERSONAL_NEWS * is_told
    elif is_narrators and SURE_OF_EVENT <= news < SURE_OF_NARRATED_NEWS:
        kind, newsworthiness = ClaimKind.EVENT, 0
    elif news >= SURE_OF_EVENT or (is_told and sentence.chance(*TELLING) >= NOT_PLAINLY_CHATTER):
        kind, newsworthiness = ClaimKind.EVENT, max(PERSONAL_NEWS, news)
    elif not sentence.is_action and may_deny(sentence.text):
        about = turn.turn__speaker
        return Claim(ClaimKind.EVENT, turn, sentence.text, about=about, only_if_it_denies=True)
    else:
        return None
    is_marked = sentence.is_action and not turn.is_prose
    return Claim(
        kind,
        turn,
        f"*{sentence.text}*" if is_marked else sentence.text,
        about="" if turn.is_narration else turn.turn__speaker,
        topic=_find_topic(sentence) if kind == ClaimKind.FACT else "",
        newsworthiness=newsworthiness,
    )


def _find_topic(fact: Sentence) -> str:
    return next((topic for topic, chance in fact.topics.items() if chance >= SURE_OF_TOPIC), "")
