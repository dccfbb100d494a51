from datetime import timedelta

import pytest
from django.utils import timezone

from web.templatetags.times import ago


@pytest.mark.parametrize(
    ("age", "words"),
    [(timedelta(0), "just now"), (timedelta(days=2, hours=3), "2\N{NO-BREAK SPACE}days ago")],
)
def test_a_moment_is_told_in_round_words(age, words):
    assert ago(timezone.now() - age) == words
