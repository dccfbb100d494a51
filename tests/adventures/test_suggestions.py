"""Suggested actions, and a post that is written for the player."""

from accounts.models import Allowance
from inference.interface import Failure, ModelError
from memory.models import Memory
from tests.scripted import CutOff
from turns.models import ModelCall, Player, Turn

THREE = 'Here you go:\n1. I knock.\n2. > ana (to Marta): "Hello?"\n3. I leave.\n4. I wait.'


def count_rows():
    return [model.objects.count() for model in (Turn, Memory, Player)]


def test_suggestions_go_only_by_what_the_player_knows_and_store_nothing(game):
    game.add_npc("marta", description="She poisoned the keeper.")
    game.add_card(["gate"], "The gate is rusty.")
    game.add_card(["gate"], "A body lies behind it.", known_to=["narrator"])
    game.configure(plot_essentials="The priest did it.")
    game.whisper("marta", "I have the ledger.", player_id="ana")
    game.whisper("marta", "I forged the will.", player_id="bo")
    chat = game.chat("marta", "I fear moths.", reply="So do I.")["conversation"]
    game.act("say", "To the gate! [[I am a spy.]]", player_id="bo")
    game.run_upkeep()
    before = count_rows()

    game.model.queue(THREE)
    suggested = game.call("suggest", player_id="ana")

    assert suggested == {"suggestions": ["I knock.", "Hello?", "I leave."]}
    assert all(known in game.prompt for known in ("rusty", "ledger", "To the gate"))
    unknown = ("poisoned", "body", "priest", "forged", "moths", "spy")
    assert [word for word in unknown if word in game.prompt] == []
    game.call("suggest", conversation=chat)
    assert all(known in game.prompt for known in ("moths", "So do I", "what ana says"))
    assert game.post("suggest", conversation=chat, player_id="bo").status_code == 404
    game.call("suggest", player_id="newcomer")
    assert count_rows() == before
    assert ModelCall.objects.filter(purpose="suggestion").count() == 3


def test_help_reaches_back_past_the_recent_story(game):
    game.configure(context_tokens=1000)
    game.do("ask the ferryman his name", reply="The ferryman says that he is called Quillon.")
    for number in range(8):
        game.do(f"walk mile {number}", reply=f"Mile {number} goes by. " + "It rains on. " * 40)
    game.run_upkeep()

    game.call("write", text="greet the ferryman by name")

    assert "Quillon" in game.prompt


def test_a_post_is_written_from_the_players_notes_and_speaks_for_nobody_else(game):
    game.add_npc("marta")
    game.model.queue('ana: *bows* "A room, if you please."\nMarta: We are full.')

    written = game.call("write", player_id="ana", mode="say", text="ask for a [room]")

    assert written == {"text": '*bows* "A room, if you please."'}
    assert "ask for a (room)" in game.prompt
    game.model.queue(CutOff("1. I run.\n2. I hide.\n3. I cli"))
    assert game.call("suggest")["suggestions"] == ["I run.", "I hide."]


def test_help_is_asked_for_in_the_language_of_the_story(game):
    for _ in range(2):
        game.do("我推开了客栈的门。", reply="门吱呀一声开了，屋里一个人也没有。")

    game.call("suggest")

    assert "Write in Chinese" in game.prompt


def test_help_fails_plainly_and_counts_against_the_limits(game, settings):
    game.model.queue("...", ModelError(Failure.TIMEOUT, "Too slow."))
    codes = [game.post("suggest").json()["code"] for _ in range(2)]
    assert codes == ["empty_reply", "timeout"]
    assert game.post("write", text="x" * 2001).status_code == 400

    Allowance.objects.create(user=game.caller.user, daily_tokens=50)
    game.call("write")
    assert game.post("suggest").json()["code"] == "daily_cap"

    Allowance.objects.all().delete()
    settings.RATE_LIMITS, settings.PLAYER_CALLS_PER_MINUTE = True, 1
    assert [game.post("write", player_id="cy").status_code for _ in range(2)] == [200, 429]
