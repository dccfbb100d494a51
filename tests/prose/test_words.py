import pytest

from prose.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The OLD mill, at 9!", ["the", "old", "mill", "at", "9"]),
        ("Marta’s inn", ["marta", "inn"]),
        ("Don’t", ["don't"]),
        ("Straße ＡＢＣ", ["strasse", "abc"]),
        ("cafe\u0301", ["café"]),
        ("lan\u00adtern", ["lantern"]),
        ("我走进inn。", ["我", "走", "进", "inn"]),
        ("ﾄﾞｱー", ["ド", "ア", "ー"]),
        ("กิน", ["กิ", "น"]),
        ("किताब पढ़ो।", ["किताब", "पढ़ो"]),
        ("마르타가", ["마르타", "가"]),
        ("... 🔥", []),
    ],
)
def test_words_are_normalized_in_any_script(text, words):
    assert split_words(text) == words


def test_a_tower_of_accents_is_one_short_word():
    (word,) = split_words("a" + "\u0301\u0323" * 10_000)
    assert len(word) <= 31
