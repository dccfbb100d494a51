"""Recognizing one player's words inside a text that isn't theirs, and striking them out."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from memory.recall.terms import find_keywords, find_words, stem
from prose.rarity import rate_rarity
from prose.sentences import split_sentences

# So many words in a row are a quotation, however common each is.
RUN_WORDS = 5
SHORTEST_WORD_BYTES = 3


@dataclass
class Traces:
    """What gives a quotation away: a rare word, or a run of words."""

    # Terms that the player may have used, but didn't bring into the story.
    common: Set[str] = frozenset()
    terms: set[str] = field(default_factory=set)
    runs: set[int] = field(default_factory=set)

    def learn(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.terms |= find_rare_terms(text) - self.common
            self.runs |= _find_runs(text)

    def learn_names(self, names: Iterable[str]) -> None:
        """A name of one word counts however common it is."""
        for name in names:
            words = find_keywords(name)
            is_word = len(words) == 1 and len(words[0].encode()) >= SHORTEST_WORD_BYTES
            self.terms |= {stem(words[0])} if is_word else find_rare_terms(name)

    def mark(self, text: str, *, sparing: Set[str] = frozenset()) -> bool:
        terms = self.terms.intersection(map(stem, find_keywords(text)))
        return bool(terms - sparing) or not self.runs.isdisjoint(_find_runs(text))

    def strike(self, text: str, *, sparing: Set[str] = frozenset()) -> str:
        """Return the text less each sentence that has a trace. `sparing` terms count as none."""
        if not self.mark(text, sparing=sparing):
            return text
        lines = (
            " ".join(each for each in split_sentences(line) if not self.mark(each, sparing=sparing))
            if self.mark(line, sparing=sparing)
            else line
            for line in text.split("\n")
        )
        return "\n".join(lines).strip()


def find_rare_terms(text: str) -> set[str]:
    words = (word for word in find_keywords(text) if len(word) > 1)
    return {
        stem(w) for w in words if len(w.encode()) >= SHORTEST_WORD_BYTES and rate_rarity(w) >= 1
    }


def _find_runs(text: str) -> set[int]:
    words = find_words(text)
    starts = range(len(words) - RUN_WORDS + 1)
    return {hash(tuple(words[start : start + RUN_WORDS])) for start in starts}
