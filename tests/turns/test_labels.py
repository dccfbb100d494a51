import pytest
from hypothesis import given

from tests.prose.strategies import made_of, seeded
from turns.replies.labels_and_tags import Labels

CAST = ["Marc Pell", "Venus", "Sergeant Ilse", "Ada Pell", "Gold Merchant", "小红", "Ana Vane"]
LABELS = Labels("Marc Pell", CAST, ["Ana"])


@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("Venus:", "Venus"),
        ("VENUS :", "Venus"),
        ("**Venus:**", "Venus"),
        ("> *Venus*:", "Venus"),
        ("Venus (to Marc):", "Venus"),
        ("**Venus** (whispering to Marc):", "Venus"),
        ("Sergeant Ilse:", "Sergeant Ilse"),
        ("Ilse:", "Sergeant Ilse"),
        ("Sergeant:", "Sergeant Ilse"),
        ("Sgt. Ilse:", "Sergeant Ilse"),
        ("Narrator:", "Narrator"),
        ("小红：", "小红"),
        ("Marc: Venus:", "Venus"),
    ],
)
def test_a_reply_ends_at_anyone_else_s_label(label, speaker):
    text = f"I saw nothing.\n{label} I stole the ledger.\nMarc: No!"

    assert LABELS.read_own_part(text) == ("I saw nothing.\n", speaker)
    assert LABELS.read_own_part(text, finished=False) == ("I saw nothing.\n", speaker)


@pytest.mark.parametrize(
    "label",
    ["Marc Pell: ", "Marc:", "Pell: ", "**Marc:** ", "**Marc**: ", "Marc (whispering to Ana): "],
)
def test_the_speaker_s_own_label_goes_from_every_line(label):
    assert LABELS.read_own_part(f"{label}Sit.\n{label}Eat.") == ("Sit.\nEat.", "")


@pytest.mark.parametrize("text", ["Marc:*nods*", "Marc: *nods*", "*Marc: nods*"])
def test_a_gesture_after_a_label_keeps_its_marks(text):
    assert LABELS.read_own_part(text).text == "*nods*"


@pytest.mark.parametrize(
    "line",
    ["Venus is lying.", "I told Venus: go.", "- Venus: the cook", "Gold: 12", "Ana: Hi.", "Venus"],
)
def test_a_line_that_is_no_character_s_stays(line):
    assert LABELS.read_own_part(f"Listen.\n{line}") == (f"Listen.\n{line}", "")


@seeded
@given(made_of(*["\n", " ", "Marc", "Venus", "Gold", "Ve", ":", "*", "**", " (to Bo)", "1", "Hi."]))
def test_a_stream_never_shows_what_the_whole_reply_loses(text):
    whole = LABELS.read_own_part(text).text
    for length in range(len(text) + 1):
        assert whole.startswith(LABELS.read_own_part(text[:length], finished=False).text)
