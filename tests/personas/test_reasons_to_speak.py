import pytest

from personas.executive.reasons_to_speak import Listener, find_subjects, rate_reasons

MEI, BO = 1, 2
LISTENERS = {
    MEI: Listener(0.1, find_subjects("herbalist. Find the moonflower. 草药"), find_subjects("tea")),
    BO: Listener(0.9, find_subjects("ferryman. I think the river rises"), find_subjects("tea")),
}


@pytest.mark.parametrize(
    ("text", "speakers", "chosen"),
    [
        ("Cold night.", [], BO),
        ("Why?", [None, MEI, None, BO], MEI),
        ("What do you think?", [MEI], MEI),
        ("More tea?", [MEI], MEI),
        ("How do we cross the river?", [MEI], BO),
        ("any moonflowers round here", [], MEI),
        ("哪里有草药？", [], MEI),
    ],
)
def test_the_subject_outweighs_who_spoke_last_which_outweighs_talkativeness(text, speakers, chosen):
    reasons = rate_reasons(text, LISTENERS, speakers)
    assert max(reasons, key=reasons.get) == chosen
