import pytest

from prose.lists import read_list


@pytest.mark.parametrize(
    "text",
    [
        "Run.\nHide.\n\nWait.",
        "Sure! Here are three ideas:\n\n1. Run.\n2) Hide.\n(3) Wait.\n\nHave fun!",
        "- Run.\n* Hide.\n• Wait.\n- run",
        '1. "Run."\n2. “Hide.”\n3. [Wait.]',
        "**Option 1:** Run.\n**Option 2:** Hide.\n### 3. **Patience**: Wait.",
        "1. **Flee:** Run.\n   It is far.\n2. **Hide.**\n3. > Wait.",
        "A. Run.\nB. Hide.\nC. Wait.\nD.",
        "Ideas: 1. Run. 2. Hide. 3. Wait.",
        '```json\n{"suggestions": ["Run.", "Hide.", "Wait."]}\n```',
    ],
)
def test_a_list_is_read_however_it_is_set_out(text):
    assert read_list(text) == ["Run.", "Hide.", "Wait."]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (
            "建议如下：\n1、我推开门。\n2、「有人吗？」\n3．我离开。",
            ["我推开门。", "有人吗？", "我离开。"],
        ),
        ('*nods* "Yes."\n*frowns* "No."', ['*nods* "Yes."', '*frowns* "No."']),
        ("I pay 3.50 at 10:30.", ["I pay 3.50 at 10:30."]),
        ("I count to 3. Then I jump.", ["I count to 3. Then I jump."]),
        ("...", []),
    ],
)
def test_an_entry_keeps_its_own_marks_and_numbers(text, entries):
    assert read_list(text) == entries
