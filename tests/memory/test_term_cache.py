from memory.recall.term_cache import CACHED_TERMS, cache_terms


def test_long_texts_push_others_out_sooner():
    read = []

    @cache_terms(len)
    def split(text):
        read.append(text)
        return text.split()

    first, second = ("a " * (CACHED_TERMS // 2), "b " * (CACHED_TERMS // 2))
    for text in ("oar", first, "oar", first, second, first):
        split(text)

    assert read == ["oar", first, second, first]
