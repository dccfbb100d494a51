import pytest

from memory.notebooks.facts import find_facts, to_third_person


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Hi, I'm Ana and I love tea.", ["They are Ana.", "They love tea."]),
        ("You can call me Wren.", ["Their name is Wren."]),
        ("I can't stand eels!", ["They can't stand eels."]),
        ("I’m really afraid of deep water.", ["They are afraid of deep water."]),
        ("My sister Ida lives in Oxbow.", ["Their sister Ida lives in Oxbow."]),
        ("I live in Oxbow. Do you?", ["They live in Oxbow."]),
        ("I'm a blacksmith.", ["They are a blacksmith."]),
        ("I carry my father's knife.", ["They carry their father's knife."]),
        ("I promise to bring the boat back.", ["They promise to bring the boat back."]),
        ("Do I like eels?", []),
        ("If I were rich, I live in a tower.", []),
        ('Tom told me, "I love eels."', []),
        ("He says I love eels.", []),
        ("I like that.", []),
        ("I have a question.", []),
        ("I'm tired.", []),
        ("I'm Sorry.", []),
        ("I'm Irish.", []),
        ("I'm Catholic.", []),
        ("My name is on the list.", []),
        ("I'm a terrible singer.", []),
        ("I live in hope.", []),
        ("my name is ana", ["Their name is ana."]),
        ("My uncle Edward I is king.", ["Their uncle Edward I is king."]),
        ("I am FURIOUS.", []),
    ],
)
def test_only_what_a_speaker_states_of_themselves_is_a_fact(text, lines):
    assert [to_third_person(fact.words) for fact in find_facts(text)] == lines


@pytest.mark.parametrize(
    ("first", "second", "supersedes"),
    [
        ("My name is Ana.", "Actually, my name is Bea.", True),
        ("I'm Ana.", "My name isn't Ana, it's Bea.", True),
        ("I live in Oxbow.", "I've moved to Fenwick.", True),
        ("I love eels.", "I don't like eels anymore.", True),
        ("My favourite drink is tea.", "My favorite drink is ale.", True),
        ("My dog is called Rex.", "My dog's name is Max.", True),
        ("I love cats.", "I used to love cats, but not anymore.", True),
        ("I love eels.", "I love tea.", False),
        ("I work as a baker.", "I work for the duke.", False),
        ("I'm a baker.", "I'm also a singer.", False),
        ("My dog is called Rex.", "My dog is Irish.", False),
        ("My brother is Tom.", "My other brother is Sam.", False),
        ("My dog is called Rex.", "My cat is called Max.", False),
        ("I work as a smith.", "I am a stranger.", False),
    ],
)
def test_a_correction_shares_the_topic_of_what_it_corrects(first, second, supersedes):
    [old] = find_facts(first)

    assert (old.topic in [fact.topic for fact in find_facts(second)]) == supersedes
