"""How a character's prompt tells who said what."""

import pytest
from django.db import transaction

from inference.backends.base import build_chat_messages
from memory import bank
from personas.models import Character, Persona
from turns import log
from turns.models import Turn


def read_messages(game):
    return [(m["role"], m["content"]) for m in build_chat_messages(game.model.requests[-1])[1:]]


@pytest.mark.parametrize("layout", ["classic", "cached"])
def test_the_history_is_chat_turns_with_names(inn, layout):
    inn.configure(layout=layout)
    inn.do("*sits down*", reply="You sink into a chair.")
    inn.act("say", "Who are you?", to="ode", reply="A priest.")
    inn.act("say", "And you?", to="marta", reply="The landlady.")

    inn.act("say", "A room, then.", to="marta")

    story, own, last = read_messages(inn)
    assert story[1].endswith(
        "Player: *sits down*\n\nNarrator (to Player): You sink into a chair.\n\n"
        "Player (to Ode): Who are you?\n\nOde: A priest.\n\nPlayer (to Marta): And you?"
    )
    assert own == ("assistant", "The landlady.")
    assert last[1].endswith("Player (to Marta): A room, then.")


def test_a_small_model_is_shown_the_greeting_until_it_has_a_line_of_its_own(inn):
    inn.model.small = True
    Persona.objects.filter(slug="marta").update(greeting="Sit by the fire.")
    inn.do("wait")

    inn.act("say", "Hello.", to="marta", reply="Evening.")
    assert ("assistant", "Sit by the fire.") in read_messages(inn)
    assert inn.prompt.endswith("[Write what Marta says to Player.]")

    inn.act("say", "A room?", to="marta")
    assert "Sit by the fire." not in inn.prompt


@pytest.mark.parametrize("to", [None, "marta"])
def test_a_strong_model_is_told_a_length_only_when_the_player_chose_one(inn, to):
    inn.act("say", "Hello.", to=to)
    assert not {"brief", "briefly", "short", "paragraphs"} & set(inn.prompt.split())

    inn.configure(reply_length="long")
    inn.act("say", "Go on.", to=to)
    assert "full paragraphs" in inn.prompt


@pytest.mark.parametrize("layout", ["classic", "cached"])
def test_a_long_chat_of_short_lines_still_has_its_summary_and_memories(inn, layout):
    inn.configure(layout=layout, context_tokens=2_000)
    events = [{"speaker": "ana", "text": "My horse is called Zephyrine."}]
    inn.call("npcs/marta/observe", player_id="ana", events=events)
    character = Character.objects.get(persona__slug="marta")
    chat = character.conversations.get()
    with transaction.atomic():
        lines = [
            Turn(mode="reply", speaker="Marta", text="Aye.", audience=chat.audience)
            for _ in range(400)
        ]
        bank.record_turns(log.lock(chat.pk), lines, [character.mind])

    reply = inn.chat("marta", "What is my horse called?")

    assert "Zephyrine" in inn.read_section(reply, "memories")
    assert inn.read_section(reply, "summary")
