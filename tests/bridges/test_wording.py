from random import Random

import pytest

from bridges.interface import Attachment, Service
from bridges.wording import describe_message, split_reply


@pytest.mark.parametrize(
    ("limit", "parts"),
    [
        (30, ["Hello there.", "Mr. Quill has gone to bed."]),
        (20, ['"Go. Now, please.', 'Do not come back."']),
        (12, ["one two", "three four"]),
    ],
)
def test_a_reply_is_cut_at_the_best_place_that_fits(limit, parts):
    assert split_reply(" ".join(parts), limit) == parts


def test_chinese_is_cut_at_sentences_and_an_emoji_is_never_cut():
    assert split_reply("你好。今天下雨了。", 7) == ["你好。", "今天下雨了。"]
    assert split_reply("👩‍🌾" * 3, 12, Service.measure) == ["👩‍🌾" * 2, "👩‍🌾"]


def test_every_part_fits_and_nothing_is_lost():
    rng = Random(0)
    for _ in range(300):
        text, limit = "".join(rng.choices('ab .!"*\n。😀', k=rng.randrange(80))), rng.randint(2, 20)
        parts = split_reply(text, limit, Service.measure)
        assert all(0 < Service.measure(part) <= limit for part in parts)
        assert "".join("".join(parts).split()) == "".join(text.split())


def test_what_is_not_text_is_noted_as_a_gesture():
    sent = [Attachment("picture"), Attachment("picture"), Attachment("file", "*a*\n.pdf")]
    assert describe_message("", sent) == "*sends a picture and a file (a .pdf)*"
