import pytest

from inference.interface import Reset
from inference.output_filter import OutputFilter
from tests.inference.calls import show


def feed(raw, size, stop=("\n> You",)):
    draft = OutputFilter(stop)
    events = []
    for start in range(0, len(raw), size):
        events += draft.add(raw[start : start + size])
    return events + draft.finish()


@pytest.mark.parametrize(
    ("raw", "story"),
    [
        ("<think>secret</think>\n\nIt rains.", "It rains."),
        ("It <THINKING>secret</THINKING>rains.", "It rains."),
        ("It rains. <think>secret, never closed", "It rains."),
        ("<think>secret\n> You secret</think>It rains.", "It rains."),
        ("It rains.\n> You secret", "It rains."),
        ("<|channel>thought\nsecret<channel|>It rains.", "It rains."),
        ("<thought>secret</thought>It rains.", "It rains."),
        ("[THINK]secret <|im_end|>[/THINK]It rains.", "It rains."),
        ("◁think▷secret◁/think▷It rains.", "It rains."),
        (
            "<|channel|>analysis<|message|>secret<|end|><|start|>assistant"
            "<|channel|>final<|message|>It rains.<|return|>",
            "It rains.",
        ),
        ("It rains.<|im_end|>", "It rains."),
        ("It rains.<|eot_id|><|start_header_id|>user", "It rains."),
        ("It rains.\n<end_of_turn>\nsecret", "It rains."),
        ("It rains.</s>[INST] secret", "It rains."),
        ("It rains.\n<START>\n{{user}}: secret", "It rains."),
        ("It rains.<|im_e", "It rains."),
        ("<|im_start|>assistant\nIt rains.<|im_end|>", "It rains."),
        ("<START>\nIt rains.", "It rains."),
        ("[think] It <s>snows</s> rains. [", "[think] It <s>snows</s> rains. ["),
        ('{"examples": "<START> Hi."}<|im_end|>', '{"examples": "<START> Hi."}'),
        ("A\0 dragon: \ud83d\udc09\udc09.", "A dragon: 🐉."),
        ("3 < 4, <b>so</b>\n> Yonder <", "3 < 4, <b>so</b>\n> Yonder <"),
    ],
)
def test_only_story_is_ever_shown_however_it_is_split(raw, story):
    for size in range(1, len(raw) + 1):
        events = feed(raw, size)
        assert show(events) == story
        assert Reset() not in events


def test_reasoning_that_was_never_opened_is_taken_back():
    events = feed("The user wants rain.</think>\nIt rains.", size=3)

    assert Reset() in events
    assert show(events) == "It rains."


def test_a_reply_cut_off_inside_an_opening_tag_shows_none_of_it():
    assert show(feed("It rains. <thin", size=2)) == "It rains."
