"""Look up an English word's part of speech in LemmInflect's dictionary."""

from collections.abc import Mapping, Sequence

from prose.words import rate_rarity


def is_base_verb(word: str) -> bool:
    """Say whether a word in lower case can be a verb in its base form, as in a command."""
    return word in _look_up(word).get("VERB", ())


def is_inflected_verb(word: str) -> bool:
    """Say whether it can be a verb that follows its subject, such as "opens" or "took"."""
    return "VERB" in _look_up(word) and not is_base_verb(word) and not word.endswith("ing")


def is_past_verb(word: str) -> bool:
    """Say whether it is a verb in the past tense, such as "died" or "was"."""
    if not is_inflected_verb(word):
        return False
    import lemminflect

    return any(word in lemminflect.getInflection(verb, "VBD") for verb in _look_up(word)["VERB"])


def is_everyday_verb(verb: str) -> bool:
    """Say whether its -ing form is common, which tells "pick" and "close" from "bob" and "well"."""
    stems = (verb, verb.removesuffix("e"), verb + verb[-1])
    return any(rate_rarity(f"{stem}ing") < 1 for stem in stems)


def is_noun(word: str) -> bool:
    return "NOUN" in _look_up(word)


def is_modifier(word: str) -> bool:
    """Say whether it can be both an adjective and an adverb, like "well" and "still"."""
    return {"ADJ", "ADV"} <= _look_up(word).keys()


def _look_up(word: str) -> Mapping[str, Sequence[str]]:
    if not word or not word.isascii():
        return {}
    import lemminflect  # Slow to import, and only play needs it.

    lemmas: Mapping[str, Sequence[str]] = lemminflect.getAllLemmas(word)
    return lemmas
