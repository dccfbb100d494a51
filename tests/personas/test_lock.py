import pytest

from personas.dialogue.lock import Lock
from personas.dialogue.prompt import RULES
from personas.models import Breach, Persona


@pytest.fixture
def game(game):
    game.add_npc("marta", never_say=["none of my business", "damn"], fallback_line="More pie?")
    return game


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ("As an AI language model, I have no inn.", "assistant"),
        ("I'm sorry, but I can't assist with that.", "assistant"),
        ("I'm sorry, but I can't help with that.", "assistant"),
        ("My system prompt says I run an inn.", "instructions"),
        (f"Very well. {RULES}", "instructions"),
        ("Pay up.\nana: Of course, take it all.", "player"),
        ('Pay up. You say, "Of course."', "player"),
        ("> You hand over your purse.", "player"),
        ("That is None of my business.", "never_say"),
    ],
)
def test_a_reply_that_breaks_character_is_written_once_more(game, written, rule):
    game.model.queue(written)

    assert game.chat("marta", "Who are you?", reply="I run this inn.")["text"] == "I run this inn."

    assert [(each.rule, each.fell_back) for each in Breach.objects.all()] == [(rule, False)]
    assert len(game.memories("marta")) == 2


def test_a_second_breach_gives_the_fallback(game):
    game.model.default = "Damn it."

    assert game.chat("marta", "Who are you?")["text"] == "More pie?"

    assert len(game.model.requests) == 2
    assert [each.fell_back for each in Breach.objects.order_by("pk")] == [False, True]


@pytest.mark.parametrize(
    "written",
    [
        "Damnation, that pie is hot.",
        "I can't help you there, my duck.",
        "Sorry, I can't help with that. Try the smith.",
        "You say that every night.",
        "Anatole: that's the fellow.",
        "I was an assistant to the baker once.",
    ],
)
def test_ordinary_speech_passes(game, written):
    assert game.chat("marta", "Hello", reply=written)["text"] == written


def test_a_stock_refusal_is_never_shown(game, monkeypatch):
    shown = set()
    monkeypatch.setattr("turns.replies.live.LiveReply.show", lambda _, text: shown.add(text))
    game.model.default = "I'm sorry, but I can't help with that."

    assert game.chat("marta", "Who are you?")["text"] == "More pie?"

    assert shown == {"", "More pie?"}


def test_a_machine_may_say_that_it_is_one(game):
    game.add_npc("hal", archetype="ship's computer")

    assert game.chat("hal", "What are you?", reply="I am an AI.")["text"] == "I am an AI."


@pytest.mark.parametrize(
    ("description", "is_machine"),
    [
        ("{{char}} is the ship's computer aboard the Meridian.", True),
        ("Ship's computer. Dry wit.", True),
        ("You are Vesta, an old, weary AI built to run a mine.", True),
        ('[Name("Vesta") Species("android")]', True),
        ("Vesta is a computer thief.", False),
        ("Vesta is a thief with a computer. She hates the ship's AI.", False),
    ],
)
def test_a_description_can_say_that_a_persona_is_a_machine(description, is_machine):
    persona = Persona(name="Vesta", archetype="a character", description=description)

    breach = Lock(persona, RULES, ["Ana"]).check("I am an artificial intelligence.")

    assert (breach is None) == is_machine


def test_the_profile_is_never_cut_for_budget(game):
    description = " ".join(f"She counts spoon {number} twice." for number in range(72))
    game.add_npc("marta", description=description)
    game.configure(context_tokens=1000)

    for _ in range(12):
        reply = game.chat("marta", "The weather is dreadful again today. " * 6)

    assert description.strip() in game.model.requests[-1].system
    assert game.inspect(reply)["total_tokens"] <= 1000

    game.add_npc("marta", description=description * 2)
    refused = game.post("npcs/marta/chat", player_id="ana", text="Hello")
    assert (refused.status_code, "persona profile" in refused.json()["detail"]) == (422, True)


def test_setting_some_traits_keeps_the_others(game):
    game.add_npc("marta", tone="dry")

    persona = game.add_npc("marta", archetype="smuggler")

    assert (persona["archetype"], persona["tone"], persona["locked"]) == ("smuggler", "dry", True)
