"""Who said a thing and where, as terms that no text can hold, for they have a space in them."""

from functools import lru_cache

from memory.recall.terms import find_terms

CACHED_NAMES = 4_096


@lru_cache(maxsize=CACHED_NAMES)
def tag_memory(speaker: str, addressee: str, place: str) -> tuple[str, ...]:
    terms = find_terms(speaker)
    # A single Chinese character is no one's name if the name has more.
    *first_names, last_name = [term for term in terms if len(term) > 1] or terms or [""]
    return (
        f"by {last_name}",
        *(f"by one called {term}" for term in first_names),
        *(tag_person(name) for name in {speaker, addressee} if name),
        *([tag_place(place)] if place else []),
    )


def guess_speaker(term: str, *, like_a_name: bool) -> set[str]:
    """Return the tags of those whom a word may name: "Old" may be Old Tom, but "old" is not."""
    return {f"by {term}", f"by one called {term}"} if like_a_name else {f"by {term}"}


def tag_person(name: str) -> str:
    return f"with {_simplify(name)}"


def tag_place(place: str) -> str:
    return f"at {_simplify(place)}"


def _simplify(name: str) -> str:
    return " ".join(find_terms(name)) or name.casefold()
