import pytest

from adventures.state.action_parser import find_changes
from adventures.state.definition import Definition
from adventures.state.reply_tags import hide_tags, read_proposal, split_tags
from adventures.state.rules import apply_changes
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
        ("take the silver watch", {"silver watch": 1}),
        ("pick up the note", {"note": 1}),
        ("take the sword and shield", {"sword": 1, "shield": 1}),
        ("take the key, rope and lantern", {"key": 1, "rope": 1, "lantern": 1}),
        ("take the key, astrolabe and lantern", {"key": 1, "astrolabe": 1, "lantern": 1}),
        ("take the sword and the silver coins", {"sword": 1, "silver coins": 1}),
        ("take the key and run", {"key": 1}),
        ("take the key and stick around", {"key": 1}),
        ("take the lamp and draw sword", {"lamp": 1}),
        ("take the idol and the bell rings", {"idol": 1}),
        ("take the key from the guard and the lamp from my pack", {"key": 1}),
        ("take fifteen arrows", {"arrows": 15}),
        ("take a hundred and twenty-five coins", {"coins": 125}),
        ("take 1,000 coins and half a dozen eggs", {"coins": 1000, "eggs": 6}),
        ("take a mango from the stall", {"mango": 1}),
        ("grab the sword by the hilt", {"sword": 1}),
        ("put the torch down on the table", {"torch": -1}),
        ("set the sword and shield down", {"sword": -1, "shield": -1}),
        ("go to the mill and see if anyone is there", {"": "the mill"}),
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
        "take a torch out of my pack",
        "take the sword and shield from my pack",
        "take the sword out of its sheath",
        "take the letter to Marta",
        "take the key if nobody looks",
        "take the sword or the axe",
        "grab Marta by the arm",
        "grab marta",
        "grab Gareth",
        "grab the drunk by the collar",
        "take the north exit",
        "take the left fork",
        "take his word for it",
        "take a note",
        "take a gander",
        "take the first watch",
        "watch the guard take the key",
        "pick the lock and stand up",
        "drop Marta a line",
        "drop the coin in my pocket",
        "take " + "very " * 50 + "long rope",
    ],
)
def test_idioms_questions_negations_and_speech_change_nothing(action):
    assert find_changes(action, people=["Marta"]) == []


@pytest.mark.parametrize(
    ("action", "place"),
    [
        ("go to the mill", "the mill"),
        ("enter the cave", "the cave"),
        ("head over to the bakehouse", "the bakehouse"),
        ("go up to my room", "my room"),
        ("go to Marta's house", "Marta's house"),
        ("go to the Prancing Pony", "the Prancing Pony"),
        ("travel to Eldoria", "Eldoria"),
        ("go to the well", "the well"),
        ("walk over to the gallows", "the gallows"),
        ("walk over to the well", None),
        ("walk over to Marta", None),
        ("go to Tom Hall", None),
        ("go to Mrs. Church", None),
        ("go to Gareth", None),
        ("walk up to the bartender", None),
        ("go to the bar", None),
        ("go to the fireplace", None),
        ("go to Marta's table", None),
        ("go to the back of the room", None),
        ("head to the door of the inn", None),
        ("enter the common room", None),
        ("run into trouble", None),
        ("go into detail about my plan", None),
        ("go to town on the pie", None),
    ],
)
def test_only_going_to_a_place_moves_the_scene(action, place):
    changes = find_changes(action, places=["The Gallows"], people=["Marta", "Tom Hall"])

    assert [change.value for change in changes] == ([place] if place else [])


@pytest.mark.parametrize(
    ("held", "after"),
    [
        ({"sword": 1, "shield": 1}, {"sword": 1, "shield": 1}),
        ({"iron sword": 1, "elven sword": 1}, {"iron sword": 1, "elven sword": 1, "shield": 1}),
        ({}, {"sword": 1, "shield": 1}),
    ],
)
def test_a_players_own_thing_is_gained_only_when_it_is_not_held(held, after):
    state = State(Shared(), Sheet(inventory=held))

    state, _ = apply_changes(state, find_changes("grab my sword and shield"), Definition())

    assert state.sheet.inventory == after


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
