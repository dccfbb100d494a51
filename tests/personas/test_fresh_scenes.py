import pytest

from adventures.models import Adventure, Guest
from exchange.writers.stories import write_chat, write_markdown
from personas.models import Persona
from tests.api.test_openai import FrontEnd
from tests.exchange.test_archives import bring, export_game, move
from tests.game import Game
from turns.models import Turn

ANA = {"player_id": "ana"}


def read_chat(game):
    path = Turn.objects.filter(conversation__adventure=game.id, conversation__kind="private")
    return [turn.text or turn.mode for turn in path.filter(active=True).order_by("depth")]


def ask(game, text):
    """Return the recent story that Marta answers from, and take the question back."""
    reply = game.chat("marta", text)
    recent = game.read_section(reply, "recent")
    game.undo(conversation=reply["conversation"], **ANA)
    return recent


@pytest.fixture
def chat(inn):
    personas = Persona.objects.filter(slug="marta")
    personas.update(greeting="Come in.", alternate_greetings=["You again, {{user}}?"])
    conversation = inn.call("npcs/marta/greet", **ANA)["conversation"]
    inn.chat("marta", "My sister Ilka keeps bees.", reply="Sweet work.")
    return {"conversation": conversation, **ANA}


@pytest.mark.parametrize("layout", ["classic", "cached"])
def test_a_fresh_scene_starts_the_transcript_anew_and_remembers_the_last(inn, chat, layout):
    inn.configure(layout=layout)
    _, other = inn.call("npcs/marta/scenes", **ANA)["greetings"]
    inn.call("choose", turn_id=other["turn_id"], **chat)
    assert inn.call("npcs/marta/scenes", **ANA)["greetings"][1] == other | {"chosen": True}

    reply = inn.chat("marta", "Who keeps bees?", reply="Ilka.")

    assert inn.read_section(reply, "recent") == "You again, ana?"
    assert "Ilka keeps bees" in inn.read_section(reply, "memories")
    assert "Ilka keeps bees" in inn.read_section(reply, "summary")
    assert "This is a new scene" in inn.prompt
    assert inn.call("npcs/marta/greet", **ANA)["greetings"] == []
    shown = inn.caller.list(f"{inn.resource}turns/?conversation={chat['conversation']}")
    assert " ".join(turn["mode"] for turn in shown) == "reply say reply scene reply say reply"


def test_a_scene_follows_undo_redo_retry_forks_archives_and_erasure(inn, chat):
    inn.call("npcs/marta/scenes", **ANA)
    inn.undo(**chat)
    assert "Sweet work." in ask(inn, "Well?")
    assert "new scene" not in inn.prompt

    inn.call("npcs/marta/scenes", **ANA)
    opening = inn.retry("How are the bees?", **chat)
    assert "Open the new scene" in inn.prompt
    inn.undo(**chat)
    inn.redo(**chat)
    inn.chat("marta", "Swarming.", reply="Oh dear.")

    fork = inn.fork(turn_id=opening["turn_id"])
    assert read_chat(fork) == read_chat(inn)[:-2]
    assert read_chat(fork)[-2:] == ["scene", "How are the bees?"]
    assert ask(fork, "Well?") == "How are the bees?"
    assert not fork.knows("marta", "Swarming")
    assert ask(move(inn, export_game(inn)), "Well?") == ask(inn, "Well?")

    inn.caller.ask("DELETE", f"{inn.url}players/ana")
    assert read_chat(inn) == []


def test_exports_mark_a_scene_and_an_import_begins_it_again(inn):
    Persona.objects.filter(slug="marta").update(greeting="Come in.")
    inn.chat("marta", "My sister Ilka keeps bees.", reply="Sweet work.", player_id=None)
    inn.call("npcs/marta/scenes")
    inn.retry("Back so soon?", conversation=inn.call("npcs/marta/greet")["conversation"])
    Adventure.objects.filter(pk=inn.id).update(opens_with="marta")
    adventure, user = Adventure.objects.get(pk=inn.id), inn.caller.user

    assert b"Sweet work.\n\n---\n\n**Marta:** Back" in write_markdown(adventure, user).content
    exported = write_chat(adventure, user).content
    copy = Game(inn.model, inn.caller, None, bring(exported, user).adventure.pk)
    copy.run_upkeep()

    assert read_chat(copy) == read_chat(inn)
    reply = copy.chat("marta", "Who keeps bees?", player_id=None)
    assert copy.read_section(reply, "recent") == "Back so soon?"
    assert "Ilka keeps bees" in copy.prompt
    of_two = bring(exported + b'{"name": "Ode", "mes": "Evening."}', user).adventure
    assert not of_two.story.turns.filter(text="").exists()


def test_a_front_end_goes_on_in_the_fresh_scene_and_takes_back_nothing_before_it(game):
    front = FrontEnd(game)
    front.send("Hello.", reply="R1")
    front.send("Hello.", "R1", "I keep bees.", reply="R2")
    game.call("npcs/marta/scenes", **ANA)

    front.send("Hello.", "R1", "I keep bees.", reply="R3")
    front.send("Hello.", "R1", "I keep bees.", reply="R4")
    front.send("Hello.", "R1", "I keep goats.", reply="R5")

    assert read_chat(game) == ["Hello.", "R1", "I keep bees.", "R2", "scene", "I keep goats.", "R5"]


def test_continue_adds_to_a_reply_and_undo_takes_back_only_that(inn, chat):
    inn.model.queue("Does she sell the honey?")
    more = inn.call("npcs/marta/continue", request_id="more", **ANA)
    assert "Go on from your last words" in inn.prompt
    assert inn.call("npcs/marta/continue", request_id="more", **ANA) == more

    inn.retry("I was stung once.", **chat)
    assert "honey" not in inn.prompt
    assert read_chat(inn)[-3:] == ["Sweet work.", "continue", "I was stung once."]
    inn.undo(**chat)
    assert read_chat(inn)[-1] == "Sweet work."
    assert not inn.knows("marta", "stung")


def test_a_guest_chooses_a_greeting_and_nobody_else_forks_from_it(inn, chat, stranger):
    Guest.objects.create(adventure_id=inn.id, user=stranger.user)
    guest = Game(inn.model, stranger, inn.world, inn.id)
    opened = guest.call("npcs/marta/greet")
    other = opened["greetings"][1]["turn_id"]

    assert (
        guest.call("choose", conversation=opened["conversation"], turn_id=other)["head_id"] == other
    )
    assert inn.post("fork", turn_id=other).status_code == 400
    assert read_chat(guest.fork(turn_id=other)) == [opened["greetings"][1]["text"]]
