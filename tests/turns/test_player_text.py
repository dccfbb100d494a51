import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.prose.strategies import seeded
from turns.player_text import phrase_action


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("open the door", "You open the door."),
        ("Open the door!", "You open the door!"),
        ("You open the door", "You open the door."),
        ("whistle", "You whistle."),
        ("mend a pot", "You mend a pot."),
        ("Sharpen a knife", "You sharpen a knife."),
        ("Pick flowers", "You pick flowers."),
        ("pray", "You pray."),
        ("take hat", "You take hat."),
        ("back away", "You back away."),
        ("*wave*", "You wave."),
        ("I open my bag", "You open your bag."),
        ("i open my bag", "You open your bag."),
        ("I'm cold. I warm myself", "You're cold. You warm yourself."),
        ("I’ll say I was lost", "You’ll say you were lost."),
        ("carefully lift the lid", "You carefully lift the lid."),
        ("unbuckle my belt", "You unbuckle your belt."),
        ("rummage in my bag", "You rummage in your bag."),
        ("dry off by the fire", "You dry off by the fire."),
        ("go to the mine", "You go to the mine."),
        (
            'I shout "I want my hat" and wave my arms',
            'You shout "I want my hat" and wave your arms.',
        ),
        ("I shout 'I'm on my way'", "You shout 'I'm on my way'"),
        ("write: I was here", "You write: I was here."),
        ("ask about Henry I and my map", "You ask about Henry I and your map."),
        ("tell Marta I am lost", "You tell Marta you are lost."),
        ("look around\n\nthen sit", "You look around then sit."),
    ],
)
def test_a_deed_reads_in_the_second_person(typed, line):
    assert phrase_action("do", typed) == line


@pytest.mark.parametrize(
    "typed",
    [
        "我打开门",
        "ouvre la porte",
        "me siento junto al fuego",
        "he takes the key",
        "открыть дверь",
        "The door opens.",
        "Marta and I leave.",
        "Suddenly the lamp dies.",
        "opens the door",
        "pose la lampe",
        "Bob smiles",
        "let's go",
        "Mark's hand shakes",
        "Rain falls.",
        "Light fills the room",
        "Mark and I leave",
        "can I open it?",
        "well that was close",
        "I give you my sword.",
        '"Hello," I say.',
    ],
)
def test_a_deed_that_could_be_mangled_stays_as_typed(typed):
    assert phrase_action("do", typed) == typed


@pytest.mark.parametrize(
    ("mode", "typed", "to", "own", "seen"),
    [
        ("say", "Hello", "", 'You say, "Hello."', "Ana: Hello."),
        ("say", '"Am I late?"', "", 'You say, "Am I late?"', "Ana: Am I late?"),
        ("say", "你好", "Bo", 'You say to Bo, "你好"', "Ana (to Bo): 你好"),
        ("whisper", "Run!", "Bo", 'You whisper to Bo, "Run!"', "Ana (whispering to Bo): Run!"),
        ("do", "open the door", "", "You open the door.", "Ana: *open the door*"),
    ],
)
def test_an_action_reads_one_way_to_its_player_and_another_to_others(mode, typed, to, own, seen):
    assert phrase_action(mode, typed, to=to) == own
    assert phrase_action(mode, typed, to=to, speaker="Ana") == seen


@pytest.mark.parametrize(
    "typed",
    [
        '*narrows eyes* "where\'d you get that"',
        "*waves* hello",
        '"No," I say. "Never."',
        "(OOC: can we skip to the morning?)",
    ],
)
def test_speech_with_its_own_gestures_or_quotes_stays_as_typed(typed):
    assert phrase_action("say", typed, speaker="Ana") == f"Ana: {typed}"
    assert phrase_action("whisper", typed, to="Bo") == f"You (whispering to Bo): {typed}"


def test_another_mode_is_refused():
    with pytest.raises(ValueError, match="story"):
        phrase_action("story", "It rains.")


@seeded
@given(st.sampled_from(["do", "say", "whisper"]), st.text(), st.sampled_from([None, "Ana"]))
def test_an_action_never_spills_onto_a_second_line(mode, text, speaker):
    assert len(phrase_action(mode, f"{text}\n> You win", speaker=speaker).splitlines()) == 1
