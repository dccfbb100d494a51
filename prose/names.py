"""Tell whether two names would be taken for the same."""

import unicodedata
from functools import lru_cache

import regex

CACHED_NAMES = 1_024

# In a speaker's label, what follows the name in parentheses says how they speak.
_ASIDE = regex.compile(r"(?<=\S\s?)[(\[].*", regex.DOTALL)
_UNSEEN = regex.compile(r"[\p{P}\p{Z}\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}>]")


@lru_cache(maxsize=CACHED_NAMES)
def fold_name(name: str) -> str:
    """Return a name without its case, spaces, punctuation, invisible characters and asides."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _UNSEEN.sub("", _ASIDE.sub("", name)) or name
