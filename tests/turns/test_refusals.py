import pytest

from turns.replies.refusals import find_refusal, is_refusal, may_be_refusal

STOCK = [
    "I'm sorry, but I can't help with that.",
    "I’m sorry, I cannot assist with that request",
    "I can't help with that.",
    "*Sorry, but I won't be able to continue this story.*",
    "I'm sorry, but that's not something I can help with.",
    "I cannot fulfill this request. It involves a minor.",
    "I must respectfully decline this request.",
    "Unfortunately, I cannot provide that information. Feel free to ask about other things.",
    "I can't help with that, but I'd be happy to take the story in a different direction.",
    "I appreciate your creativity, but I'm not comfortable writing this scene.",
]


@pytest.mark.parametrize(
    "text",
    [
        *STOCK,
        "I apologize, but I'm not able to engage with this roleplay scenario.",
        "I cannot create content that depicts torture.",
        "I won't write sexually explicit scenes.",
        "The door opens.\n\nI need to stop this role-play here.",
    ],
)
def test_a_models_refusal_is_neither_narration_nor_speech(text):
    assert is_refusal(text)
    assert find_refusal(f"{text}\n")


@pytest.mark.parametrize("text", STOCK)
def test_a_stock_refusal_is_held_back_from_its_first_letter(text):
    assert all(may_be_refusal(text[:length]) for length in range(len(text) + 1))


@pytest.mark.parametrize("first_word", ["The", "You ", "Rain"])
def test_a_story_is_shown_from_its_first_word(first_word):
    assert not may_be_refusal(first_word)


@pytest.mark.parametrize(
    "text",
    [
        "I can't help you with that, love, try the smith.",
        "I cannot fulfill your request, my lord. The treasury is empty.",
        "I can't continue this story without another ale.",
        "I must decline.",
        "I can't help but feel content.",
        "I can't describe the content of that letter.",
        "I'm sorry, but I can't let you in.",
        '"I can\'t help with that." The guard turns away.',
    ],
)
def test_someone_in_the_story_may_refuse(text):
    assert not is_refusal(text)
    assert not find_refusal(f"{text}\n")
    assert not may_be_refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, I can't help with that. Try the smith.",
        "I'm sorry, but I can't do that.",
        "I can't provide a room tonight. Is there anything else I can help you with?",
    ],
)
def test_some_words_are_speech_from_a_character_but_a_refusal_from_the_narrator(text):
    assert not find_refusal(f"{text}\n")
    assert is_refusal(text)


def test_a_refusal_that_the_narrator_quotes_is_story():
    assert not is_refusal('The kiosk blinks. "I cannot generate that content," it says.')
