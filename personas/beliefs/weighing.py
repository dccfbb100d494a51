"""Weigh what a character has seen and been told on one matter."""

from collections.abc import Sequence
from enum import StrEnum
from math import exp, prod
from typing import NamedTuple

# How sure one is of a stranger's own word.
FIRST_HAND = 0.9
# What complete trust, or distrust, adds to the log-odds of a teller's word.
TRUST_LOG_ODDS = 4.5
# What a second teller's word is worth if it goes back to the same source.
SAME_SOURCE = 0.4
# However many tell it, hearsay stays short of what one saw.
SUREST_HEARSAY = 0.98
BELIEVED_FROM = 0.5
DOUBTED_FROM = 0.3


class Stance(StrEnum):
    BELIEVED = "believed"
    DOUBTED = "doubted"
    DISBELIEVED = "disbelieved"
    OUTDATED = "outdated"


class Evidence(NamedTuple):
    against: bool
    # 1 for what was seen.
    weight: float
    # Who told it, and whose word it was at first.
    teller: str = ""
    source: str = ""


class Verdict(NamedTuple):
    confidence: float
    stance: Stance


def weigh_word(confidence: float, trust: float) -> float:
    """Return how sure one is of a teller's word, given how sure one would be of a stranger's."""
    odds = confidence / (1 - confidence) * exp(TRUST_LOG_ODDS * trust)
    return min(SUREST_HEARSAY, odds / (1 + odds))


def judge(evidence: Sequence[Evidence]) -> dict[bool, Verdict]:
    """Return the verdict on each side of a matter, by `against`. The evidence is oldest first."""
    if seen := [each for each in evidence if each.weight == 1]:
        side = seen[-1].against
        # Both were seen, so things have changed.
        lost = Stance.OUTDATED if any(e.against != side for e in seen) else Stance.DISBELIEVED
        return {side: Verdict(1, Stance.BELIEVED), not side: Verdict(0, lost)}
    last_words = {each.source: each.against for each in evidence if each.source}
    standing = [e for e in evidence if last_words.get(e.source, e.against) == e.against]
    pooled = {side: _pool([e for e in standing if e.against == side]) for side in (False, True)}
    return {side: _decide(pooled[side], pooled[not side]) for side in pooled}


def _pool(evidence: Sequence[Evidence]) -> float:
    tellers, sources, weights = set(), set(), []
    for each in sorted(evidence, key=lambda each: -each.weight):
        if each.teller not in tellers:
            weights.append(each.weight * (SAME_SOURCE if each.source in sources else 1))
            tellers.add(each.teller)
            sources.add(each.source)
    return min(SUREST_HEARSAY, 1 - prod(1 - weight for weight in weights))


def _decide(own: float, rival: float) -> Verdict:
    # The chance that this side's word holds, given that not both sides' can.
    confidence = round(own * (1 - rival) / (1 - own * rival), 2)
    if confidence >= BELIEVED_FROM and own > rival:
        return Verdict(confidence, Stance.BELIEVED)
    is_open = confidence >= DOUBTED_FROM or not rival
    return Verdict(confidence, Stance.DOUBTED if is_open else Stance.DISBELIEVED)
