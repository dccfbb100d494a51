"""Find what a request to forget names, and which texts tell of that."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from heapq import nsmallest
from statistics import fmean

import regex

from memory.classifier.labels import Label, Sentence, measure_likeness
from memory.classifier.network import load_framing
from memory.recall.terms import find_keywords, find_terms, stem
from prose.words import load_common_words, rate_rarity

MOST_TERMS = 40
SHORTEST_STEM = 5
# What an everyday word weighs. A rare one weighs 1 more.
LEAST_WEIGHT = 0.3
RARE = 0.7
# A text names a subject if it has this share of its weight, or the lesser share with a rare word.
NAMING_SHARE = 0.5
RARE_SHARE = 0.12
# With this share the words settle it, and meaning isn't asked.
PLAIN_SHARE = 0.7
# A text that only means much the same must stand out from the others by this much.
STANDING_OUT = 0.2
SHARE_WEIGHT = 0.3
FACT_WEIGHT = 0.1
# The score of a few unrelated texts, which stand in where a player has told little.
USUAL_SCORES = (0.3, 0.3)

_UNSPACED_PAIR = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]{2}")


@dataclass(frozen=True)
class Subject:
    text: str
    # A word for each of its terms.
    words: Mapping[str, str]

    @classmethod
    def of_statement(cls, text: str, names: Collection[str] = ()) -> "Subject":
        words = {stem(word): word for word in find_keywords(text)}
        return cls(text, _keep_telling(words, names))

    @classmethod
    def of_request(cls, text: str, names: Collection[str] = ()) -> "Subject":
        """Leave out the words of asking. If they are all, the least usual is the subject."""
        words, framing = {stem(word): word for word in find_keywords(text)}, load_framing()
        named = {term: word for term, word in words.items() if term not in framing}
        least_usual = sorted(words, key=lambda term: framing.get(term, 0))[-1:]
        return cls(text, _keep_telling(named or {term: words[term] for term in least_usual}, names))

    @property
    def is_distinctive(self) -> bool:
        return any(map(_rate_word, self.words.values()))

    def find_shared(self, text: str) -> frozenset[str]:
        terms = set(find_terms(text))
        # A stemmer may leave a letter more on one form of a word than on another.
        cut = {term[:-1] for term in terms if len(term) > SHORTEST_STEM}
        return frozenset(
            term
            for term in self.words
            if term in terms or term in cut or (len(term) > SHORTEST_STEM and term[:-1] in terms)
        )

    def rate(self, shared: Set[str]) -> float:
        """Return the share of its weight that these of its terms have."""
        return sum(map(self._weigh, shared)) / sum(map(self._weigh, self.words)) if shared else 0

    def has_rare(self, shared: Set[str]) -> bool:
        return any(map(self._is_rare, shared)) and self.rate(shared) >= RARE_SHARE

    def is_named_by(self, shared: Set[str]) -> bool:
        return self.rate(shared) >= NAMING_SHARE or self.has_rare(shared)

    def is_named_in(self, text: str) -> bool:
        return self.is_named_by(self.find_shared(text))

    def is_touched_by(self, text: str) -> bool:
        """Say whether the text names it, or has any of its rare words."""
        shared = self.find_shared(text)
        return self.is_named_by(shared) or any(map(self._is_rare, shared))

    def _is_rare(self, term: str) -> bool:
        return _rate_word(self.words[term]) >= RARE

    def _weigh(self, term: str) -> float:
        return LEAST_WEIGHT + _rate_word(self.words[term])


def choose_mentions(
    subject: Subject, texts: Collection[str], passages: Mapping[str, Sequence[Sentence]]
) -> set[str]:
    """Return the texts that tell of the subject. One with `passages` may do so in other words."""
    shared = {text: subject.find_shared(text) for text in sorted({*texts, *passages})}
    scores = {text: subject.rate(terms) for text, terms in shared.items()}
    named = [text for text, terms in shared.items() if subject.is_named_by(terms)]
    likely = named
    if passages and max(scores.values()) < PLAIN_SHARE:
        alike = {text: _rate_meaning(subject, parts) for text, parts in passages.items()}
        usual = fmean([*alike.values(), *USUAL_SCORES])
        scores = {t: alike.get(t, usual) - usual + SHARE_WEIGHT * s for t, s in scores.items()}
        likely = named + [text for text, score in scores.items() if score >= STANDING_OUT]
    if not likely:
        return set()
    best = max(likely, key=scores.__getitem__)
    return {best} | {
        text
        for text in named
        if (shared[best] and shared[text] >= shared[best]) or subject.has_rare(shared[text])
    }


def _rate_meaning(subject: Subject, passages: Sequence[Sentence]) -> float:
    cues = (subject.text, " ".join(subject.words.values()))
    return max(
        fmean(measure_likeness(cue, passage.text) for cue in cues)
        + FACT_WEIGHT * passage.chance(Label.FACT, Label.REMEMBER)
        for passage in passages
    )


def _keep_telling(words: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """Drop everyday words, and then the names of those who talk, as long as something is left."""
    called = set(find_terms(" ".join(names)))
    telling = [term for term, word in words.items() if _rate_word(word)]
    telling = telling or nsmallest(1, words, key=lambda t: load_common_words().get(words[t], 0))
    kept = [term for term in telling if term not in called] or telling
    return {term: words[term] for term in kept[:MOST_TERMS]}


def _rate_word(word: str) -> float:
    """Where there are no spaces, an unknown pair of characters may just span two words."""
    rarity = rate_rarity(word)
    return min(map(rate_rarity, word)) if rarity == 1 and _UNSPACED_PAIR.fullmatch(word) else rarity
