import pytest

from memory.notebooks.commands import find_command


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Forget that.", ""),
        ("forget that", ""),
        ('"Forget that."', ""),
        ("Actually, please forget that!", ""),
        ("Mara, forget that, will you?", ""),
        ("Oops. Forget I said that.", ""),
        ("Pretend I never said that.", ""),
        ("Just pretend you didn't hear that!", ""),
        ("Could you please forget what I just told you?", ""),
        ("Never mind, forget about that.", ""),
        ("*sighs* Scratch that.", ""),
        ("Please forget it.", ""),
        ("I shouldn't have said that, forget that.", ""),
        ("marta, forget that", ""),
        ("Marta forget that", ""),
        ("forget that lol 😅", ""),
        ("Forget that now :)", ""),
        ("Do me a favor and forget that.", ""),
        ("Forget that, what's for dinner?", ""),
        ("I lied, forget that.", ""),
        ("Can we just forget I said that?", ""),
        ("Forget everything I just told you.", ""),
        ("You'd better forget what you heard.", ""),
        ("Forget what I told you about it.", ""),
        ("Forget what I said about the ledger.", "the ledger"),
        ("Forget what I said about the ledger and let's have a drink.", "the ledger"),
        ("Forget what I said about Tom and Anna.", "Tom and Anna"),
        ("Forget that Anna is my sister.", "Anna is my sister"),
        ("Would you please forget my name?", "my name"),
        ("Forget what I said earlier about Anna, please.", "Anna"),
        ("I want you to forget everything I’ve told you about my sister.", "my sister"),
        ("Forget that I like eels.", "I like eels"),
        ("Forget I ever mentioned the key.", "the key"),
        ("Forget my name.", "my name"),
        ("Please forget about the ledger.", "the ledger"),
    ],
)
def test_forgetting_is_heard_in_its_usual_phrasings(text, subject):
    order = find_command(text)

    assert (order.forgets, order.subject) == (True, subject)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Remember this.", ""),
        ("Remember that!", ""),
        ("Don't forget that.", ""),
        ("I hate eels, remember that.", ""),
        ("Remember this: the word is heron.", "the word is heron"),
        ("Please remember that I hate eels.", "I hate eels"),
        ("Remember, I hate eels.", "I hate eels"),
        ("Remember my name is Ana.", "my name is Ana"),
        ("Don't forget I hate eels.", "I hate eels"),
        ("Never forget that I saved you.", "I saved you"),
        ("Can you remember that I hate eels?", "I hate eels"),
        ("Remember where I hid it: under the mat.", "where I hid it: under the mat"),
        ("Could you remember something for me?", ""),
        ("Keep in mind that the bridge is out.", "the bridge is out"),
    ],
)
def test_remembering_is_heard_in_its_usual_phrasings(text, subject):
    order = find_command(text)

    assert (order.forgets, order.subject) == (False, subject)


@pytest.mark.parametrize(
    "text",
    [
        "I'll never forget that.",
        "I will never, ever forget that.",
        "How could I forget that?",
        "Did you forget that?",
        "Forget that? Never.",
        "Forget that, Marta? Never!",
        "Will you forget my name when I am gone?",
        "If I die, forget that I hid the sapphire.",
        "Forget my troubles, pour me an ale.",
        "People forget that.",
        "cant forget that",
        "Always forget my keys",
        "Remember the old mill, Marta?",
        "I forget.",
        "I always forget that.",
        "You always forget my name.",
        "Forget it, I'll walk.",
        "Forget about the guard, let's run.",
        "Forget-me-nots grow here.",
        "Do you remember my name?",
        "Do you remember that",
        "Can you remember my name?",
        "Remember that night?",
        "Remember me?",
        "Remember when we met.",
        "I remember that.",
        'He said, "Forget that."',
        "Tom said, forget that.",
        "She told me to forget what I said about the ledger.",
        '"Forget that," she said.',
        "Memories fade.",
    ],
)
def test_talk_of_remembering_and_forgetting_is_no_command(text):
    assert find_command(text) is None
