import pytest

from adventures.models import World
from inference.interface import Failure, ModelError
from tests.game import Game

pytestmark = pytest.mark.usefixtures("inn")


def test_those_present_witness_and_those_elsewhere_do_not(game):
    reply = game.act("say", "I keep bees.", to="marta", reply="Do you now?")

    assert (reply["speaker"], reply["npc"]) == ("Marta", "marta")
    assert game.knows("ode", "bees")
    assert game.knows("ode", "Do you now?")
    assert not game.knows("bram", "bees")


def test_others_learn_only_that_a_whisper_happened(game):
    game.whisper("marta", "I took the ledger.", reply="Hide the ledger well.")
    assert "ledger" in game.prompt

    for ask in (lambda: game.do("wait"), lambda: game.act("say", "Well?", to="ode")):
        ask()
        assert "ledger" not in game.prompt
        assert "whispers something to Marta" in game.prompt
    assert not game.knows("ode", "whisper")


def test_editing_a_whisper_tells_the_onlookers_nothing(game):
    game.whisper("marta", "I took the ledger.")

    game.edit(game.turns[1]["id"], "I took the chalice.")
    game.do("wait")

    assert "chalice" not in game.prompt
    assert game.knows("marta", "chalice")


def test_a_secret_may_be_voiced_aloud_only_while_the_story_has_one_player(game):
    game.add_npc("marta", private_knowledge="The well is poisoned.")
    game.whisper("marta", "I took the ledger.", player_id="ana")
    game.act("say", "Well?", to="marta", player_id="ana")
    assert "ledger" in game.prompt
    assert "poisoned" in game.prompt

    game.do("enter", player_id="bo")
    assert "poisoned" not in game.prompt
    game.act("say", "Well?", to="marta", player_id="ana")

    assert "ledger" not in game.prompt
    assert "poisoned" not in game.prompt


def test_undoing_a_whisper_takes_its_echo_out_of_a_chat(game):
    game.whisper("marta", "I took the ledger.", player_id="ana")
    game.chat("marta", "Any advice?", reply="Burn the ledger.")

    game.undo()
    game.chat("marta", "Hello.")
    assert "ledger" not in game.prompt

    game.redo()
    game.chat("marta", "Hello.")
    assert "Burn the ledger." in game.prompt


def test_one_must_go_to_a_character_to_speak_to_it(game):
    assert game.post("actions", mode="say", text="Hello", to="bram").status_code == 409
    assert game.post("actions", mode="say", text="Hello", to="nobody").status_code == 404
    assert game.post("actions", mode="whisper", text="Hello").status_code == 400

    game.do("stroll over", place="the bakery", reply="Flour hangs in the air.")

    assert game.act("say", "Bram, a bun please.")["speaker"] == "Bram"
    assert not game.knows("marta", "bun")
    game.undo()
    game.undo()
    assert game.act("say", "Hello", to="marta")["speaker"] == "Marta"


def test_crossing_the_room_keeps_the_scene(game):
    for deed in ("walk over to Marta", "go to the bar", "run into trouble"):
        game.do(deed)

    assert game.knows("marta", "trouble")
    assert game.whisper("marta", "Psst.")["speaker"] == "Marta"


def test_a_move_follows_its_turn_through_edit_undo_and_redo(game):
    def read_location():
        return game.caller.ask("GET", f"{game.url}state")["location"]

    game.add_npc("wren", place="the gallows")
    game.do("walk over to Marta")

    game.edit(game.turns[1]["id"], "walk over to the gallows")
    assert read_location() == "the gallows"
    game.undo()
    assert read_location() == "Inn"
    game.redo()
    assert read_location() == "the gallows"
    game.edit(game.turns[1]["id"], "travel to Wren")
    assert read_location() == "Inn"


def test_the_narrator_hands_over_and_retry_replaces_both_turns(game):
    game.model.queue("Marta looks up. [speak: Marta]")

    reply = game.do("ring the bell", reply="Yes, yes, coming.")

    assert [line["text"] for line in reply["before"]] == ["Marta looks up."]
    assert game.story[2:] == ["Marta looks up.", "Yes, yes, coming."]
    game.retry("Nobody comes.")
    assert game.story[2:] == ["Nobody comes."]
    game.call("choose", turn_id=reply["before"][0]["turn_id"])
    assert game.story[2:] == ["Marta looks up.", "Yes, yes, coming."]


def test_narration_stands_when_the_character_then_fails(game):
    game.model.queue("Marta looks up. [speak: Marta]", ModelError(Failure.TIMEOUT, "Too slow."))

    reply = game.do("ring the bell")

    assert reply["text"] == "Marta looks up."
    assert reply["warnings"] == ["Marta didn't answer. Too slow."]
    assert game.status["writing"] is None


def test_a_limited_card_reaches_only_its_readers(game):
    game.add_card(["crypt"], "Pell hides in the crypt.", known_to=["ode"])
    game.add_card(["crypt"], "The crypt floods at dawn.", known_to=["narrator"])

    for to, known, unknown in [("ode", "Pell", "floods"), (None, "floods", "Pell")]:
        game.act("say", "What of the crypt?", to=to)
        assert known in game.prompt
        assert unknown not in game.prompt
    game.act("say", "What of the crypt?", to="marta")
    assert "World Lore" not in game.prompt


def test_only_the_creator_can_read_secrets_in_the_inspector_and_the_cards(game, stranger):
    game.add_card(["crypt"], "Pell hides in the crypt.", known_to=["ode"])
    game.add_npc("ode", private_knowledge="Pell is alive.", place="")
    World.objects.update(visibility="published")
    started = stranger.ask("POST", "/api/v1/adventures/", {"world": game.world})
    visit = Game(game.model, stranger, game.world, started["id"])

    def look(game):
        cards = game.caller.list(f"/api/v1/cards/?adventure={game.id}")
        return repr([cards, game.inspect(game.act("say", "The crypt?", to="ode"))])

    assert look(game).count("Pell is alive") == 1
    assert "Pell" not in look(visit)
    assert look(visit).count("hidden, ") == 3


def test_a_fork_keeps_each_mind_apart(game):
    game.whisper("marta", "Thank you. I took the ledger.")

    fork = game.fork()
    game.undo()

    assert fork.knows("marta", "ledger")
    assert not fork.knows("ode", "ledger")
    assert fork.caller.ask("GET", fork.url + "npcs/marta")["trust"] > 0
    fork.whisper("marta", "Well?")
    assert "ledger" in fork.prompt


def test_a_name_in_speech_chooses_who_answers_as_it_does_in_a_group(game):
    game.add_npc("mei", name="小梅", place="the inn")

    assert game.act("say", "小梅你去过灯塔吗")["npc"] == "mei"
    assert game.act("say", "Where is the key, Marta?", default_to="ode")["npc"] == "marta"
    assert game.act("say", "And then?", default_to="ode")["npc"] == "ode"
    assert game.act("say", "Bram, are you there?")["npc"] is None
    assert game.act("say", "I wonder what Marta thinks")["npc"] == "marta"
    assert game.turns[-2]["line"] == 'You say, "I wonder what Marta thinks."'


@pytest.mark.parametrize(
    "ending",
    [
        '[speak: Bram] <state>{"location":"the bakery"}</state>',
        '<state>{"location":"bakery"}</state> [speak: Bram]',
        '<state>{"location":"the bakery"}</state>\nBram: Hello.',
    ],
)
def test_narration_hands_over_to_someone_at_the_place_where_it_ends(game, ending):
    game.model.queue(f"The smell draws you across the lane. {ending}")

    reply = game.do("follow my nose", reply="A bun?")

    assert (reply["npc"], reply["text"]) == ("bram", "A bun?")


def test_a_recalled_whisper_is_not_dated_to_the_start_of_the_story(game):
    game.do("wait")
    game.whisper("marta", "I took the astrolabe.", player_id="ana")
    game.configure(context_tokens=1000)
    for _ in range(6):
        game.whisper("marta", "The rain goes on and on over the roofs. " * 12, player_id="ana")

    game.whisper("marta", "What did I say of the astrolabe?", player_id="ana")

    [line] = [each for each in game.prompt.splitlines() if each[:2] == "- " and "I took" in each]
    assert line.startswith("- (whispered)")
