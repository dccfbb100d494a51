"""How fast trust and mood move, by stubbornness and attachment style."""

from typing import NamedTuple

import regex

TRUST_STEP = 0.12
SPIRITS_STEP = 0.5
# How much of the old mood outlasts a new shift.
SPIRITS_KEPT = 0.8
# The most stubborn character still moves at this part of the usual pace.
SLOWEST_PACE = 0.2
CALM = "calm"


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
_MOODS = ((-0.6, "angry"), (-0.2, "wary"), (0.2, CALM), (0.6, "warm"), (1.0, "delighted"))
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

_KIND = regex.compile(
    r"(?i)\b(?:thanks?|grateful|appreciate|sorry|apologi[sz]e|forgive me|well done|gift|hug"
    r"|(?:love|like|trust|admire|believe|missed|help|protect) you|for you|(?:good|dear|my) friend"
    r"|kind|wonderful|lovely|brilliant|amazing|generous|brave|delicious|the best)\b"
    r"|谢谢|对不起|喜欢你|相信你|ありがとう|ごめん"
)
_HOSTILE = regex.compile(
    r"(?i)\b(?:(?:hate|despise|kill|hurt|damn|curse|screw|fuck) you|shut up|or else|go to hell"
    r"|get lost|you lied|liar|idiot|stupid|fool|moron|ugly|useless|worthless|pathetic|coward"
    r"|disgusting|awful|terrible|horrible|threaten|attack|punch|slap|stab|insult)\b"
    r"|讨厌你|恨你|闭嘴|骗子|笨蛋|バカ|黙れ"
)
_NEGATION = regex.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bno)\b[^.!?,;]{0,20}$")
NEGATION_REACH_CHARACTERS = 30


def rate_warmth(text: str) -> float:
    """Return from -1, for hostile words, to 1 for kind ones."""
    warmth = 0.0
    for pattern, sign in ((_KIND, 1), (_HOSTILE, -1)):
        for found in pattern.finditer(text):
            before = text[max(0, found.start() - NEGATION_REACH_CHARACTERS) : found.start()]
            warmth += sign * (-0.3 if _NEGATION.search(before) else 0.6)
    return clamp(warmth)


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
    return felt * TRUST_STEP * (1 - trust if felt > 0 else 1 + trust)


def shift_spirits(spirits: float, felt: float) -> float:
    return clamp(spirits * SPIRITS_KEPT + felt * SPIRITS_STEP)


def name_mood(spirits: float) -> str:
    return next(mood for most, mood in _MOODS if spirits <= most)


def rate_mood(mood: str) -> float:
    """Return the spirits value for a mood that was set by hand."""
    return {"angry": -0.8, "delighted": 0.8}.get(mood.lower(), rate_emote(mood.lower()))


def clamp(value: float) -> float:
    return max(-1.0, min(1.0, value))
