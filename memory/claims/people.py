"""Match the names in claims to the players and characters who bear them."""

from collections.abc import Collection, Iterable

from prose.names import fold_name
from prose.words import rate_rarity, split_words


def find_named(text: str, names: Iterable[str]) -> set[str]:
    """Return the names that a text has in full, or by a telling word that no other name has."""
    words = split_words(text)
    line, parts = f" {' '.join(words)} ", {name: split_words(name) for name in names}
    named = {name for name, own in parts.items() if own and f" {' '.join(own)} " in line}
    for word in set(words) & {word for own in parts.values() for word in own}:
        bearers = [name for name, own in parts.items() if word in own]
        if len(bearers) == 1 and len(word) > 1 and rate_rarity(word) == 1:
            named.update(bearers)
    return named


def find_bearer(name: str, names: Collection[str]) -> str | None:
    """Return the one of the names that is meant, as "Sergeant Ilse" is by "Ilse"."""
    if same := [each for each in names if fold_name(each) == fold_name(name)]:
        return same[0]
    words = set(split_words(name))
    fuller = [each for each in names if words and words <= set(split_words(each))]
    return fuller[0] if len(fuller) == 1 else None
