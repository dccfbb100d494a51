"""How fast trust and mood move, by stubbornness and attachment style."""

from typing import NamedTuple

from memory.classifier import warmth as classifier
from prose.messages import gettext_noop

TRUST_STEP = 0.12
MILD_GAIN = 1.6
GRAVE_GAIN = 7
# No one deed takes trust further than this part of the way to either end.
LONGEST_STEP = 0.85
SPIRITS_STEP = 0.5
# How much of the old mood outlasts a new shift.
SPIRITS_KEPT = 0.8
# The most stubborn character still moves at this part of the usual pace.
SLOWEST_PACE = 0.2
CALM = gettext_noop("calm")


class Gains(NamedTuple):
    warming: float
    cooling: float


# The first style whose words are all found is taken.
_STYLES = (
    (("fearful",), Gains(0.6, 1.8)),
    (("disorgani",), Gains(0.6, 1.8)),
    (("anxious", "avoidant"), Gains(0.6, 1.8)),
    (("anxious",), Gains(1.4, 1.6)),
    (("preoccupied",), Gains(1.4, 1.6)),
    (("insecure",), Gains(1.4, 1.6)),
    (("avoidant",), Gains(0.5, 1.0)),
    (("dismissive",), Gains(0.5, 1.0)),
    (("secure",), Gains(1.0, 0.7)),
    ((), Gains(1.0, 1.0)),
)
_MOODS = (
    (-0.6, gettext_noop("angry")),
    (-0.2, gettext_noop("wary")),
    (0.2, CALM),
    (0.6, gettext_noop("warm")),
    (1.0, gettext_noop("delighted")),
)
_EMOTES = dict.fromkeys(
    [
        "happy",
        "warm",
        "amused",
        "pleased",
        "delighted",
        "grateful",
        "cheerful",
        "fond",
        "relieved",
        "excited",
        "smile",
    ],
    0.5,
) | dict.fromkeys(
    [
        "angry",
        "annoyed",
        "hurt",
        "sad",
        "afraid",
        "wary",
        "suspicious",
        "worried",
        "nervous",
        "cold",
        "offended",
        "frown",
    ],
    -0.5,
)


def rate_warmth(text: str, *, is_prose: bool = False) -> float:
    """Return from -1, for grave harm, to 1 for a rescue. Words are seldom beyond half of that."""
    return classifier.rate_warmth(text, is_prose=is_prose)


def magnify(strength: float) -> float:
    """Turn a strength from -1 to 1 into a warmth. A grave deed outweighs many words."""
    return strength * (MILD_GAIN + (GRAVE_GAIN - MILD_GAIN) * strength**4)


def rate_emote(emote: str) -> float:
    return _EMOTES.get(emote, 0.0)


def weigh(warmth: float, *, stubbornness: float, attachment_style: str) -> float:
    """Return how much of that warmth, or cold, gets through to a character."""
    style = attachment_style.lower()
    gains = next(gains for words, gains in _STYLES if all(word in style for word in words))
    pace = 1 - (1 - SLOWEST_PACE) * stubbornness
    return warmth * pace * (gains.warming if warmth > 0 else gains.cooling)


def shift_trust(trust: float, felt: float) -> float:
    """Return the change. It slows as trust nears either end."""
    step = max(-LONGEST_STEP, min(LONGEST_STEP, felt * TRUST_STEP))
    return step * (1 - trust if felt > 0 else 1 + trust)


def shift_spirits(spirits: float, felt: float) -> float:
    return clamp(spirits * SPIRITS_KEPT + felt * SPIRITS_STEP)


def name_mood(spirits: float) -> str:
    return next(mood for most, mood in _MOODS if spirits <= most)


def rate_mood(mood: str) -> float:
    """Return the spirits value for a mood that was set by hand."""
    return {"angry": -0.8, "delighted": 0.8}.get(mood.lower(), rate_emote(mood.lower()))


def clamp(value: float) -> float:
    return max(-1.0, min(1.0, value))
