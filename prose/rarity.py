"""How unusual a word is."""

from functools import cache

# A word counts as common if it is common in any of these.
LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "ru", "zh", "ja")
# On the Zipf scale, where 4 is ten times in a million words and 5 is a hundred.
RARE_ZIPF = 4.0
EVERYDAY_ZIPF = 5.5


def rate_rarity(word: str) -> float:
    """Return from 0, for an everyday word in lower case, to 1 for a rare or unknown one."""
    zipf = load_common_words().get(word, RARE_ZIPF)
    return max(0.0, EVERYDAY_ZIPF - zipf) / (EVERYDAY_ZIPF - RARE_ZIPF)


@cache
def load_common_words() -> dict[str, float]:
    """Return the Zipf frequency of each word that isn't rare."""
    import wordfreq  # Slow to import, and only replies need it.

    common: dict[str, float] = {}
    lists = wordfreq.available_languages("small")
    for language in LANGUAGES:
        for centibels, words in enumerate(wordfreq.read_cBpack(lists[language])):
            zipf = wordfreq.cB_to_zipf(-centibels)
            if zipf > RARE_ZIPF:
                common.update((word, max(zipf, common.get(word, 0))) for word in words)
    return common
