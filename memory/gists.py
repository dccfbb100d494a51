"""Rate a text's importance, and shorten it to its most important sentences, with no model."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import regex

from inference.tokens import clip_to_tokens, count_tokens
from prose.sentences import split_sentences
from prose.words import split_words

GIST_TOKENS = 40
# A sentence that scores this much is as important as any.
FULL_SCORE = 6.0
CACHED_TEXTS = 2_048

# Each cue has a weight, and counts up to twice in a sentence.
_CUES = (
    # A name: a capital that doesn't open a sentence, a line of speech or a quotation.
    (1.0, r"(?<=[\p{L},;] )\p{Lu}[\p{Ll}\p{M}]+|\p{Katakana}{3,}"),
    (
        1.0,
        r"(?i)\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred|thousand"
        r"|dawn|dusk|noon|midnight|tomorrow|yesterday)\b|[二三四五六七八九十百千万两]",
    ),
    (
        2.5,
        r"(?i)\b(?:promis|sw[eo]ar|swor|vow|oath|agree|owe[sd]?\b|debt|bargain|secret|password"
        r"|confess|betray|warn|remember|must\b|quest\b|name is)|发誓|答应|承诺|秘密|约定|約束|誓",
    ),
    (
        1.5,
        r"(?i)\b(?:bur(?:y|ie[sd])|hid(?:es?|den)?|takes?|took|gives?|gave|hands?(?= )|steals?"
        r"|stolen?|buys?|bought|sells?|sold|pays?|paid|finds?|found|los(?:es?|t)|drops?|dropped"
        r"|kill(?:s|ed)?|murder(?:s|ed)?|die[sd]?|dead|wound(?:s|ed)?|breaks?|broken?|burn(?:s|ed)?"
        r"|marr(?:y|ie[sd])|join(?:s|ed)?|leaves?|arrive[sd]?|escape[sd]?|learn(?:s|ed)?"
        r"|discover(?:s|ed)?|reveal(?:s|ed)?|(?:un)?lock(?:s|ed)?|becomes?|became|defeat(?:s|ed)?"
        r"|rescue[sd]?|receive[sd]?|love[sd]?|hate[sd]?|afraid|allergic)\b|[埋藏杀殺死偷盗给买買卖救]",
    ),
    # A name that opens the sentence, as far as a rule can tell.
    (
        0.5,
        r"^\W*(?!(?:The|There|This|That|These|Then|They|You|Your|She|Her|His|Its|And|But|Some"
        r"|What|When)\b)\p{Lu}\p{Ll}{2,}",
    ),
    (
        -0.7,
        r"(?i)\b(?:wind|breeze|mist|fog|clouds?|sky|sun|moon|shadows?|air|smell|scent|silence"
        r"|glow|flicker|shimmer|drift|rustl|softly|gently|faint)",
    ),
)
_COMPILED_CUES = [(weight, regex.compile(pattern)) for weight, pattern in _CUES]
_ACTION_BONUS = 0.5


@lru_cache(maxsize=CACHED_TEXTS * 4)
def score_sentence(sentence: str) -> float:
    """Score names, numbers, promises and changes up, and scenery down."""
    score = sum(weight * min(2, len(cue.findall(sentence))) for weight, cue in _COMPILED_CUES)
    return score + _ACTION_BONUS * sentence.startswith(("You ", "> "))


def rate_importance(text: str) -> float:
    """Return the score of the text's most important sentence, from 0 to 1."""
    best = max(map(score_sentence, split_sentences(text)), default=0)
    return min(1.0, max(0.0, best / FULL_SCORE))


def make_gist(text: str) -> str:
    """Return the sentences that matter, or if all is scenery the first."""
    sentences = split_sentences(text)
    telling = [sentence for sentence in sentences if score_sentence(sentence) >= 1]
    return pick_passages(telling or sentences[:1], GIST_TOKENS)


@lru_cache(maxsize=CACHED_TEXTS)
def condense(text: str, tokens: int) -> str:
    """Fit text into `tokens` by keeping its most important sentences, in their order."""
    return text if count_tokens(text) <= tokens else pick_passages(split_sentences(text), tokens)


def excerpt(text: str, subject: str, tokens: int) -> str:
    """Condense a text, keeping first the sentences that share rare words with `subject`."""
    if count_tokens(text) <= tokens:
        return text
    wanted = set(split_words(subject))
    shared = {each: wanted.intersection(split_words(each)) for each in split_sentences(text)}
    spread = Counter(word for words in shared.values() for word in words)

    def score(sentence: str) -> float:
        overlap = sum(min(len(word), 6) / spread[word] for word in shared[sentence])
        return score_sentence(sentence) + overlap

    return pick_passages(list(shared), tokens, score)


def pick_passages(
    passages: Sequence[str], tokens: int, score: Callable[[str], float] = score_sentence
) -> str:
    """Join the highest-scoring passages that fit, in order. If none fits, clip the best."""
    distinct = list(dict.fromkeys(filter(None, passages)))
    costs = {passage: count_tokens(f" {passage}") for passage in distinct}
    # Dividing by a root favours the dense without letting fragments win.
    ranked = sorted(distinct, key=lambda each: -score(each) / (costs[each] + 8) ** 0.5)
    kept, room = set(), tokens
    for passage in ranked:
        if costs[passage] <= room:
            kept.add(passage)
            room -= costs[passage]
        elif not kept:
            return _clip(passage, tokens)
    return " ".join(passage for passage in distinct if passage in kept)


def _clip(text: str, tokens: int) -> str:
    start = clip_to_tokens(text, tokens - count_tokens("…"))
    whole_words = start.rpartition(" ")[0]
    return start and f"{whole_words if len(whole_words) > len(start) / 2 else start}…"
