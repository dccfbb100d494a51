import pytest

from adventures.state.deeds import find_changes
from adventures.state.definition import Definition
from adventures.state.rules import apply_changes
from adventures.state.tags import hide_tags, read_proposal, split_tags
from adventures.state.values import Change, Shared, Sheet, State

BODY = '{"inventory": {"rope": +1}}'
ROPE = [Change(section="inventory", name="rope", value=1, relative=True)]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("take the rope", {"rope": 1}),
        ("I pick up 3 gold coins from the floor.", {"gold coins": 3}),
        ("You carefully pick the brass key up", {"brass key": 1}),
        ("take an apple, two pears and the old map", {"apple": 1, "pears": 2, "old map": 1}),
        ("take Pell's letter and read it", {"Pell's letter": 1}),
        ("take the key and the guard wakes", {"key": 1}),
        ("take a piece of bread", {"piece of bread": 1}),
        ("drop two of my coins, then go back to the inn", {"coins": -2, "": "the inn"}),
        ("drop all the coins", {"coins": None}),
        ("Return to the Wet Cat Inn to rest.", {"": "the Wet Cat Inn"}),
        ("enter a dark cave", {"": "a dark cave"}),
        ('say nothing. Take the lamp and shout "drop the knife!"', {"lamp": 1}),
    ],
)
def test_plain_deeds_are_read(action, expected):
    assert {change.name: change.value for change in find_changes(action)} == expected


@pytest.mark.parametrize(
    "action",
    [
        "take a look around",
        "take a closer look at the map",
        "take a seat",
        "take a deep breath",
        "take cover behind the cart",
        "take a few steps back",
        "take a step back",
        "take care of the horse",
        "take off my boots",
        "take her hand",
        "take the stairs",
        "take it",
        "drop to my knees",
        "drop the subject",
        "go to sleep",
        "go to find the priest",
        "enter the code",
        "Should I take the rope?",
        "take the rope?",
        "I don't take the rope",
        "do not go to the mill and take the flour",
        "refuse to stop, and drop the sword",
        "tell Bram to run and take the rope",
        '"Take the rope," I whisper.',
        "whisper 'run, take the rope'",
        "take " + "very " * 50 + "long rope",
    ],
)
def test_idioms_questions_negations_and_speech_change_nothing(action):
    assert find_changes(action) == []


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        (f"It rains.\n<state>{BODY}</state>", ROPE),
        (f"It rains.\n```xml\n<state>{BODY}</state>\n```", ROPE),
        (f"It rains.\n<STATE>\n```json\n{BODY}\n```\n</STATE>", ROPE),
        (f"It rains.\n```json\n{BODY}\n```", ROPE),
        (f"It rains.\n**<state>{BODY}</state>**", ROPE),
        (f"It rains. [state]{BODY}[/state]", ROPE),
        (f"It rains. {BODY}</state>", ROPE),
        (f"<state>{BODY}</state>\nIt rains.", ROPE),
        (f"<state>{BODY}\nIt rains.", ROPE),
        (f"It rains.<state>{BODY}</sta", ROPE),
        (f"It rains.<state>{BODY}}}<", ROPE),
        ("It rains.<state>rope +1</state>", []),
        ('It rains.<state>{"inventory": {"rope": "lots"}}</state>', []),
        ('It rains.<state>{"inventory": ["rope"]}</state>', []),
        ('It rains.<state>{"inventory": {"ro', []),
        ("It rains.<state>" + "{" * 500, []),
        ("It rains.<state/>", []),
        ("It rains.</state>", []),
        ("It rains.\n<sta", []),
        ("It rains.\n```js", []),
        ("It rains.\n\nGame State:\nLocation: the inn\nInventory: rope", []),
    ],
)
def test_no_tag_shows_in_the_stream_or_the_story(reply, changes):
    story, tags = split_tags(reply)

    assert story.strip() == "It rains."
    assert [change for _, tag in tags for change in read_proposal(tag)] == changes
    for length in range(len(reply) + 1):
        assert "It rains.".startswith(hide_tags(reply[:length]).strip())


@pytest.mark.parametrize(
    "reply", ["The state of it! 2 < 3.", "He types `ls`", "A sign: [Stateroom]. **Game** over."]
)
def test_story_that_only_resembles_a_tag_is_kept(reply):
    assert split_tags(reply) == (reply, [])


def test_finished_quests_make_room_for_new_ones():
    quests = {f"Errand {number}": "done" for number in range(60)}
    state = State(Shared(quests={"Live": "active"} | quests), Sheet())

    new = Change(section="quests", name="Find the bell", value="active")
    state, _ = apply_changes(state, [new], Definition())

    assert {"Live", "Errand 59", "Find the bell"} <= state.shared.quests.keys()
    assert "Errand 0" not in state.shared.quests
