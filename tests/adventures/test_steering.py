"""Out-of-character questions, a retry's instruction, and standing directions."""

import pytest

from inference.interface import Failure, ModelError
from memory.models import Memory, Note, Summary
from turns.models import PromptRecord, StandingDirection, Turn
from turns.replies.prompt_records import unpack


def direct(game, text, **more):
    return game.caller.ask("PUT", f"{game.url}direction", {"text": text, **more})


def read_direction(game, query=""):
    found = game.caller.ask("GET", f"{game.url}direction?{query}")
    return found["text"], found["turns_left"]


def is_stored(word):
    rows = (Turn, Memory, Note, Summary)
    prompts = PromptRecord.objects.select_related("bundle")
    return any(model.objects.filter(text__contains=word).exists() for model in rows) or any(
        word in str(unpack(record)) for record in prompts
    )


def test_the_narrator_answers_out_of_character_and_the_story_never_hears_of_it(game):
    game.add_npc("marta")
    game.add_card(["guild"], "The guild runs the ferries.")
    game.add_card(["guild"], "The guildmaster is the murderer.", known_to=["narrator"])
    game.whisper("marta", "I have the key.", reply="Hide it well.")
    state, memories = game.read_state(), Memory.objects.count()

    tagged = 'They run the zeppelins. <state>{"inventory":{"rope":1}}</state>'
    answer = game.act("ooc", "Marta, remember this: what's the guild?", reply=tagged)

    assert (answer["speaker"], answer["text"]) == ("Narrator", "They run the zeppelins.")
    assert all(known in game.prompt for known in ("ferries", "I have the key", "Hide it well"))
    assert "murderer" not in game.prompt
    assert [turn["mode"] for turn in game.turns[-2:]] == ["ooc", "ooc_reply"]
    game.act("ooc", "How many?", reply="Nine.")
    assert "zeppelins" in game.prompt
    game.run_upkeep()
    assert (game.read_state(), Memory.objects.count()) == (state, memories)
    for to in (None, "marta"):
        game.act("say", "Tell me of the zep.", to=to)
        assert not any(word in game.prompt for word in ("zeppelins", "How many", "what's the"))
    assert "zeppelins" not in str(game.read_events())


def test_a_question_is_undone_retried_forked_and_exported_like_a_private_turn(game):
    game.do("wait", reply="Time passes.")
    first = game.act("ooc", "Is it night?", reply="It is dusk.", request_id="q")
    assert game.act("ooc", "Is it night?", request_id="q")["turn_id"] == first["turn_id"]

    game.retry("Nearly.", instruction="One word.")
    assert "One word." in game.prompt
    assert "It is dusk." not in game.prompt
    assert game.fork().story[-2:] == ["Is it night?", "Nearly."]
    for kind in ("markdown", "chat"):
        export = game.caller.send("GET", f"{game.resource}exports/{kind}/")
        text = export.getvalue().decode()
        assert "Time passes." in text
        assert "night" not in text

    game.act("ooc", "And for me?", player_id="bo")
    assert "night" not in game.prompt
    game.undo()
    game.undo()
    assert game.story[-1] == "Time passes."
    assert game.post("actions", mode="ooc", text="Psst", place="the inn").status_code == 400


def test_an_instruction_reaches_one_retry_and_is_kept_nowhere(game):
    game.add_npc("marta")
    game.configure(candidates=2)
    game.model.queue("It creaks.", "It sticks.")
    game.do("open the door")

    game.model.queue("Blood seeps out.", "Bones spill out.")
    assert game.retry(instruction="Darker [gloomier]")["text"].startswith("B")
    assert "Darker (gloomier)" in game.prompt
    assert game.retry()["text"].startswith("It")
    assert game.retry("It opens.")["text"] in ("It opens.", game.model.default)
    assert "gloomier" not in game.prompt

    chat = game.chat("marta", "Lend me a horse.")["conversation"]
    game.retry("Never.", conversation=chat, instruction="She'd be gloomier.")
    assert "gloomier" in game.prompt
    game.model.queue(ModelError(Failure.TIMEOUT, "Too slow."))
    assert game.post("retry", conversation=chat, instruction="gloomier").status_code >= 500
    game.retry(conversation=chat)
    assert "gloomier" not in game.prompt
    game.run_upkeep()
    assert not is_stored("gloomier")


def test_a_direction_lasts_its_turns_counted_along_the_path(game):
    def is_followed(playing=game):
        playing.do("wait")
        return "thunder" in game.prompt

    game.do("look")
    assert direct(game, "Bring thunder.", turns=2) == {"text": "Bring thunder.", "turns_left": 2}
    game.retry()
    assert "thunder" in game.prompt
    assert is_followed()
    game.act("ooc", "Does this count?")
    halfway = game.fork()
    assert game.status["direction"] == {"text": "Bring thunder.", "turns_left": 1}
    assert is_followed()
    game.retry()
    assert "thunder" in game.prompt
    assert not is_followed()
    assert game.status["direction"] is None

    game.undo()
    game.undo()
    assert read_direction(game) == ("Bring thunder.", 1)
    game.caller.ask("DELETE", f"{game.url}direction")
    assert not is_followed()
    for _ in range(3):
        game.undo()
    assert read_direction(game) == ("Bring thunder.", 2)
    game.undo()
    assert read_direction(game) == ("", 0)
    game.redo()
    assert read_direction(game) == ("Bring thunder.", 2)
    assert [is_followed(halfway), is_followed(halfway)] == [True, False]
    assert not is_stored("thunder")


def test_a_direction_is_one_players_in_one_conversation_and_is_erased_with_them(game):
    game.add_npc("marta")
    chat = game.chat("marta", "Hello.")["conversation"]
    direct(game, "Mention thunder.", player_id="ana")
    direct(game, "Mention sleet.", conversation=chat)

    game.do("wait", player_id="bo")
    assert "Mention" not in game.prompt
    game.act("say", "Well?", to="marta", player_id="ana")
    assert ("thunder" in game.prompt, "sleet" in game.prompt) == (True, False)
    game.chat("marta", "Well?")
    assert ("thunder" in game.prompt, "sleet" in game.prompt) == (False, True)
    path = f"{game.url}direction?conversation={chat}&player_id=bo"
    assert game.caller.send("GET", path).status_code == 404

    game.caller.ask("DELETE", f"{game.url}players/ana")
    assert not StandingDirection.objects.exists()


@pytest.mark.parametrize("body", [{"text": " "}, {"text": "x" * 1001}, {"text": "x", "turns": 0}])
def test_a_bad_direction_is_refused(game, body):
    assert game.caller.send("PUT", f"{game.url}direction", body).status_code == 400
