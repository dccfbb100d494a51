"""Match an emote, which may be any word, to the nearest of a persona's sprites."""

from collections.abc import Collection
from functools import cache, lru_cache

from memory.recall.terms import find_words, stem
from turns.models.log import NEUTRAL
from turns.models.players import NAME_LENGTH

CACHED_EMOTES = 1_024

# SillyTavern's 28 labels, each with the emotes that it shows. Any form of a word counts, so
# "amused" needs no mention. Labels are grouped by family, the plainest first.
FAMILIES = (
    {
        "joy": "happy cheerful delighted glad smile grin elated",
        "amusement": "laugh playful teasing mischievous wry smirk",
        "excitement": "eager thrilled enthusiastic",
        "optimism": "hopeful optimistic encouraging",
        "approval": "pleased satisfied content",
        "gratitude": "grateful thankful touched",
        "relief": "relieved relaxed",
        "pride": "proud smug confident determined",
        "admiration": "impressed awed",
        "caring": "warm kind gentle friendly sympathetic concerned",
        "love": "fond affectionate tender adoring",
        "desire": "longing flirty flirtatious yearning",
    },
    {
        "anger": "angry furious enraged hostile outraged",
        "annoyance": "irritated frustrated impatient exasperated grumpy",
        "disapproval": "cold stern offended frown skeptical suspicious",
        "disgust": "revolted contemptuous scornful",
    },
    {
        "sadness": "hurt unhappy melancholy wistful lonely",
        "disappointment": "dejected resigned weary",
        "grief": "grieving heartbroken crying mournful",
        "remorse": "guilty sorry regretful apologetic ashamed",
    },
    {
        "nervousness": "wary worried anxious uneasy cautious guarded tense",
        "fear": "afraid scared frightened terrified alarmed",
        "embarrassment": "shy flustered blush sheepish awkward",
    },
    {
        "surprise": "shocked startled astonished amazed",
        "curiosity": "curious intrigued interested thoughtful",
        "confusion": "puzzled bewildered uncertain",
        "realization": "understanding",
    },
    {NEUTRAL: "calm default normal"},
)


def name_emote(text: str) -> str:
    """Return an emote as sprites are stored under it."""
    return " ".join(text.lower().replace("_", " ").split())[:NAME_LENGTH]


@lru_cache(maxsize=CACHED_EMOTES)
def find_label(emote: str) -> str | None:
    """Return the one of SillyTavern's labels that shows this emote, if any does."""
    labels = _index_labels()
    return next(
        filter(None, (labels.get(stem(word)) for word in find_words(name_emote(emote)))), None
    )


def choose_sprite(emote: str, drawn: Collection[str]) -> str | None:
    """Return the emote if it is drawn, or else the nearest that is, or else a neutral one."""
    if (named := name_emote(emote)) in drawn:
        return named
    # A sprite that is named with the label itself comes last, and so wins.
    by_label = {
        find_label(each): each for each in sorted(drawn, key=lambda e: (e == find_label(e), e))
    }
    label = find_label(named) or NEUTRAL
    family = next(family for family in FAMILIES if label in family)
    return next((by_label[each] for each in (label, *family, NEUTRAL) if each in by_label), None)


@cache
def _index_labels() -> dict[str, str]:
    return {
        stem(word): label
        for family in FAMILIES
        for label, emotes in family.items()
        for word in (label, *emotes.split())
    }
