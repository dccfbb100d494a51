import pytest

from memory.story_language import tag_language

CHINESE = "[Write in Chinese, as the story is written."


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("雨下了一整夜，客栈里没有人。", "zh"),
        ("雨が一晩中降っていた。", "ja"),
        ("La lluvia cae sobre la posada y nadie viene.", "es"),
        ("She points at the sign, which says 客栈, and walks on.", "en"),
    ],
)
def test_a_texts_language_is_told(text, tag):
    assert tag_language(text) == tag


def test_the_narrator_and_characters_are_asked_for_the_storys_language(start_game):
    game = start_game(opening="雨下了一整夜，客栈里没有人。")
    game.add_npc("mei")

    game.do("推开门")
    assert CHINESE in game.prompt
    game.chat("mei", "你好，还有房间吗？")
    assert CHINESE in game.prompt
    game.chat("mei", "Is there a room for the night?", player_id="bo")
    assert "as the story is written" not in game.prompt
