"""Split a long cue into the pieces that are embedded, each of which is searched for."""

from collections import Counter

from memory.recall.terms import find_keywords
from prose.sentences import split_pages
from prose.words import rate_rarity

# Short enough that one sentence isn't drowned by the rest.
PIECE_CHARACTERS = 300
# This bounds the time that a very long post takes.
MOST_PIECES = 8


def split_cue(text: str) -> list[str]:
    """Return all the pieces of a text, or of too many, the last and those that say the most."""
    pieces = list(dict.fromkeys(split_pages(text, PIECE_CHARACTERS)))
    if len(pieces) <= MOST_PIECES:
        return pieces
    words = {piece: set(find_keywords(piece)) for piece in pieces}
    spread = Counter(word for own in words.values() for word in own)

    def rate_news(piece: str) -> float:
        return sum(rate_rarity(word) / spread[word] for word in sorted(words[piece]))

    *earlier, last = pieces
    return [*sorted(earlier, key=rate_news)[1 - MOST_PIECES :], last]
