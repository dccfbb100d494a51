import asyncio
import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from accounts.models import Allowance
from bridges import connection, runner
from bridges.follow_ups.consent import set_consent
from bridges.follow_ups.writer import write_follow_ups
from bridges.models import Bridge
from inference.interface import Failure, ModelError
from memory.models import Memory
from personas.cast import get_character
from tests.bridges.in_memory import PUB, wait_until
from tests.game import in_thread
from turns.models import Player, Turn

ANA = "onebot:7"
INTERVIEW = "ugh i have a job interview tomorrow, so nervous"
ASKED = "How did the interview go?"


class Phone:
    """Ana's private chat with Marta, in which she has agreed to follow-ups at any hour."""

    def __init__(self, game):
        self.game = game
        game.add_npc("marta")
        marta = get_character(game.id, "marta")
        self.bridge = Bridge.objects.create(adventure_id=game.id, character=marta, service="onebot")
        self.bridge.chats.create(room_id="7", is_group=False, person=ANA, status="let_in")
        self.say("hey", days_ago=5)
        self.command("on UTC 0-0")

    def say(self, text, days_ago=2):
        at = (timezone.now() - timedelta(days_ago)).isoformat()
        reply = self.game.chat("marta", text, player_id=ANA, at=at, reply="I see.")
        self.game.run_upkeep()
        return reply

    def command(self, words):
        return set_consent(self.bridge.chats.get(), Player.objects.get(external_id=ANA), words)

    def sweep(self):
        self.game.model.default = ASKED
        return [turn.text for turn in asyncio.run(write_follow_ups(self.bridge.pk))]


@pytest.fixture
def phone(game):
    return Phone(game)


def test_she_asks_once_and_not_again_until_answered(phone, game):
    phone.say(INTERVIEW)
    game.chat("marta", "I have my own exam tomorrow.", player_id="bo")

    game.model.queue(ModelError(Failure.TIMEOUT, "Too slow."))
    assert phone.sweep() == []
    assert phone.sweep() == [ASKED]
    direction = game.prompt.splitlines()[-1]
    assert "Said 2 days ago" in direction
    assert "job interview" in direction
    assert "exam" not in game.prompt

    calls = len(game.model.requests)
    assert (phone.sweep(), len(game.model.requests)) == ([], calls)


def test_she_needs_consent_the_right_hour_and_tokens(phone, game):
    phone.say(INTERVIEW)
    hour = timezone.now().hour

    assert "won't write first" in phone.command("off please")
    assert phone.sweep() == []
    assert "Never from" in phone.command(f"on {hour}-{(hour + 2) % 24}")
    assert phone.sweep() == []
    phone.command("0-0")
    Allowance.objects.create(user=game.caller.user, daily_tokens=0)
    assert phone.sweep() == []
    Allowance.objects.all().delete()
    assert phone.sweep() == [ASKED]


def test_consent_needs_a_time_zone(phone):
    phone.command("off")
    Player.objects.update(time_zone="")

    assert "Add your time zone" in phone.command("on")
    assert "Send /writefirst on" in phone.command("on Berlin 25-99")
    assert not phone.bridge.chats.get().may_write_first


def test_she_never_asks_about_what_was_undone_or_forgotten(phone, game):
    game.undo(conversation=phone.say(INTERVIEW)["conversation"], player_id=ANA)
    assert phone.sweep() == []

    phone.say("I have my driving test tomorrow, wish me luck")
    [memory] = [each for each in game.memories("marta") if "driving" in each["text"]]
    game.model.queue(lambda _: in_thread(lambda: game.forget(memory)) and ASKED)
    assert phone.sweep() == []
    assert "driving" in game.prompt


def test_of_two_processes_that_write_at_once_one_line_is_kept(phone, game):
    phone.say(INTERVIEW)
    game.model.default = ASKED

    async def sweep_twice():
        return await asyncio.gather(*(write_follow_ups(phone.bridge.pk) for _ in range(2)))

    assert sorted(map(len, asyncio.run(sweep_twice()))) == [0, 1]


def test_an_upkeep_model_finds_plans_and_settles_them(phone, game, upkeep_model):
    def say(text, quote, claim, **more):
        found = {"turn": 1, "quote": quote, "text": claim, "about": ANA, "kind": "promise"} | more
        upkeep_model.default = json.dumps({"claims": [found]})
        phone.say(text)

    say("vet w/ Biscuit tomorrow 😭", "vet w/ Biscuit", "Ana will take Biscuit to the vet.")
    say("nvm vet cancelled", "vet cancelled", "The vet is off.", kind="event", replaces="E1")
    assert phone.sweep() == []

    say("audition tomorrow aaa", "audition", "Ana has an audition coming.")
    assert phone.sweep() == [ASKED]
    assert "Ana has an audition coming." in game.prompt.splitlines()[-1]


def test_a_follow_up_reaches_the_private_chat_once_across_a_restart(bot, monkeypatch):
    bot.game.configure(initiative="calm")
    assert "private chat" in bot.say("/writefirst on Berlin", room=PUB)[0]
    assert "may write first" in bot.say("/writefirst on Berlin 0-0")[0]
    bot.say(INTERVIEW)
    bot.game.run_upkeep()
    bot.server.stop()
    for model in (Turn, Memory):
        model.objects.update(at=F("at") - timedelta(days=3))
    monkeypatch.setattr(connection, "FOLLOW_UP_SECONDS", 0.05)
    bot.model.default, before = ASKED, len(bot.network.posts)

    for _ in range(2):
        bot.server.start(runner.run_bridges())
        wait_until(lambda: bot.network.connections and bot.network.posts[before:])
        bot.read()  # To stop between a send and its record is to send it twice.
        bot.server.stop()

    assert [(post.room.id, post.text) for post in bot.network.posts[before:]] == [("with-1", ASKED)]
