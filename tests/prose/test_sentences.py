import pytest
from hypothesis import given

from prose.sentences import split_sentences, trim_to_sentences
from tests.prose.strategies import prose, seeded


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Does it?!", "It does"],
        ["i go.", "i look."],
        ["Dr. Vane paid 3.50 to J. R. Pell.", "So did I.", "Then we left."],
        ["Bring rope, oil, etc. and come at 9 p.m. sharp.", "Go."],
        ['"Go!" she says.', "You go."],
        ['"I took it. Tell nobody."', "She leaves."],
        ['"Is it?" Marta asks.', "Bram says no."],
        ["Well... maybe.", "Or…", "No."],
        ["*nods slowly*", "Fine."],
        ["*Very* good.", "The boys' boat isn't here.", "Is it?"],
        ["'It's late. Go home.'", "You stay."],
        ["„Geh weg!“", "Sie geht."],
        ["« Bonjour. »", "Elle sourit."],
        ["वह आया।", "वह गया।"],
        ["من أنت؟", "أنا هنا."],
        ["ฝนตกหนัก", "เขาเดินเข้ามา"],
    ],
)
def test_sentences_are_told_apart(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_sentences_need_no_spaces_between_them():
    sentences = ["下雨了。", "“你好！”", "「行こう。」と言った。", "他走"]
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "trimmed"),
    [
        ("One.\n\nTwo! And th", "One.\n\nTwo!"),
        ("One.\n\nAnd th", "One."),
        ("no end in sight", ""),
        ("It opens. You see Dr.", "It opens."),
        ("It opens. It costs 3.5", "It opens."),
        ("It opens. You meet J. Pell and", "It opens."),
        ("Choose.\n1. Run.\n2.", "Choose.\n1. Run."),
        ('She nods. "Come in and', "She nods."),
        ('She nods. "Come in," she', "She nods."),
        ('She nods. "Come in,"', "She nods."),
        ('She nods. "', "She nods."),
        ('She nods. They call it "the bell" and', "She nods."),
        ("She nods. It was the boys'", "She nods."),
        ("She nods. It is *very* co", "She nods."),
        ('She says, "Come in. It is co', 'She says, "Come in."'),
        ('She says, "...and then', ""),
        ("She nods. **", "She nods."),
        ("*She nods. She wal", "*She nods.*"),
        ("*nods* Well, I", "*nods*"),
        ("他说：“进来。外面", "他说：“进来。”"),
        ('他走了。"你好', "他走了。"),
        ("वह आया। वह", "वह आया।"),
    ],
)
def test_an_unfinished_tail_is_dropped_and_leaves_no_quote_open(text, trimmed):
    assert trim_to_sentences(text) == trimmed


@pytest.mark.parametrize(
    "text",
    [
        'She turns. "But I—"',
        "Hello. *waves*",
        "It is **gone.**",
        "(It is late.)",
        "_She nods._",
        "She says 'Come in' and smiles.",
        "'The boys' boat is gone.'",
        "You wait…",
        "So much for plan B.",
        "He is 6'2\" tall.",
        "'Tis late. Get 'em home.",
        '"First line,\nsecond line."',
        "See you soon 😊",
        "ฝนตกหนัก เขาเดินเข้ามา",
    ],
)
def test_a_finished_text_is_left_alone(text):
    assert trim_to_sentences(text) == text


@seeded
@given(prose)
def test_splitting_loses_nothing(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@seeded
@given(prose)
def test_trimming_adds_nothing_but_closing_marks(text):
    assert text.strip().startswith(trim_to_sentences(text).rstrip("\"'”«»」)*"))
