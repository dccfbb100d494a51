"""Bridges start, stop, change hands and send, through failures and restarts."""

import asyncio
from datetime import timedelta
from uuid import uuid4

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bridges import answering, inbox, leases, runner, selectors
from bridges.interface import Moved, Revoked, Undeliverable, Wait
from bridges.models import Bridge, Chat, Outgoing
from memory import bank
from tests.bridges.in_memory import PUB, TOKEN, InMemory, wait_until
from tests.game import PATIENCE_SECONDS
from tests.scripted import Hold
from turns import log
from turns.database import atomic_with_retry
from turns.models import Attempt, Turn

LONG_REPLY = " ".join(f"This is sentence number {number} of the tale." for number in range(25))


def wait_for_state(bot, state):
    wait_until(lambda: bot.read_bridge().state == state)


def test_a_bridge_follows_its_row_and_survives_or_reports_failures(unstarted_bot, caplog):
    bot, network = unstarted_bot, unstarted_bot.network
    bot.server.start(runner.run_bridges())
    network.refusal = OSError(f"Can't reach /bot{TOKEN}")
    bot.bridge.save()
    wait_for_state(bot, "retrying")
    assert bot.read_bridge().last_error == "The connection to the service failed (OSError)."
    network.refusal = None
    assert bot.say("Hello.", reply="Hi.") == ["Hi."]
    assert (bot.read_bridge().state, bot.read_bridge().account_name) == ("connected", "@marta_bot")

    network.failures.append(Revoked(f"The token {TOKEN} is no good."))
    bot.model.queue("Still here.")
    bot.deliver(bot.write("Hello?"))
    wait_for_state(bot, "revoked")
    assert bot.read_bridge().last_error == "The token [token] is no good."

    bot.bridge.set_token("new")
    bot.bridge.save(update_fields=["sealed_token"])
    bot.bridge.restart()
    assert bot.read() == ["Still here."]
    assert [each.token for each in network.connections] == ["new"]

    bot.change(enabled=False)
    wait_until(lambda: not network.connections)
    bot.change(enabled=True, sealed_token="from another site")
    wait_for_state(bot, "revoked")
    assert bot.read_bridge().last_error == runner.UNREADABLE_TOKEN


def test_a_long_reply_arrives_whole_and_in_order_through_limits_and_moves(bot):
    bot.network.failures.extend([None, Wait(0.01), ConnectionError(), Moved("big-pub")])
    parts = bot.say("Marta, a tale!", room=PUB, reply=LONG_REPLY)
    posts = bot.network.posts
    assert " ".join(parts) == LONG_REPLY
    assert [post.room.id for post in posts] == ["pub", "big-pub", "big-pub"]
    assert [post.reply_to for post in posts] == [bot.last.id, "", ""]
    assert len({post.nonce for post in posts}) == 3

    bot.network.failures.append(Undeliverable("The bot was blocked."))
    assert bot.say("One.") == []
    assert bot.say("Two.", reply="Back.") == ["Back."]

    bot.network.is_down = True
    bot.deliver(bot.write("Three."), bot.write("/undo"))
    bot.wait_for_answers()
    wait_until(lambda: Outgoing.objects.count() == 1)
    bot.network.is_down = False
    assert [text.split()[0] for text in bot.read()] == ["Undone."]


def test_a_restart_neither_loses_nor_repeats_a_message_or_its_reply(bot, monkeypatch):
    hold = Hold("Never finished")
    bot.model.queue(hold, "First.", "Second.")
    bot.deliver(bot.write("One."))
    wait_until(hold.reached.is_set)
    bot.server.stop()
    Attempt.objects.update(leased_until=timezone.now())
    bot.server.start(runner.run_bridges())
    assert bot.read() == ["First."]

    def die(*args, **kwargs):
        deaths.append(1)
        raise asyncio.CancelledError

    for text, reply in (("Two.", "Second."), ("/retry", "Again.")):
        deaths = []
        bot.model.queue(*[reply] * (text == "/retry"))
        with monkeypatch.context() as patch:
            patch.setattr(answering, "_queue_answer", die)
            bot.deliver(bot.write(text))
            wait_until(deaths.copy)
            bot.server.stop()
        bot.server.start(runner.run_bridges())
        assert bot.read() == [reply]
    assert Turn.objects.filter(mode="say").count() == 2
    assert len(bot.model.requests) == 4


def test_in_a_cluster_one_process_runs_a_bridge_until_its_lease_runs_out(
    unstarted_bot, monkeypatch
):
    bot = unstarted_bot
    monkeypatch.setattr(leases, "settings", type("Cluster", (), {"REDIS_URL": "set"}))
    bot.bridge.save()
    first, second = leases.Lease(bot.bridge), leases.Lease(bot.bridge)
    assert first.take(by_force=False)
    assert not second.take(by_force=False)

    bot.server.start(runner.run_bridges())
    bot.server.start(inbox.receive(bot.bridge.pk, bot.write("Hello."))).result()
    assert first.keep()
    assert not bot.network.connections

    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.3))
    bot.change(leased_until=timezone.now())
    assert len(bot.read()) == 1
    assert not first.keep()
    renewed = bot.read_bridge().leased_until
    wait_until(lambda: bot.read_bridge().leased_until > renewed)


def test_the_newest_socket_that_dials_in_takes_the_bridge(unstarted_bot, monkeypatch):
    bot = unstarted_bot
    monkeypatch.setattr(InMemory, "dials_in", True)
    bot.bridge.state, bot.bridge.lease = "connected", uuid4()
    bot.bridge.save()
    bot.server.start(runner.run_bridges())
    wait_for_state(bot, "connecting")
    assert selectors.find_by_token("in_memory", "wrong") is None

    bridge, newer = selectors.find_by_token("in_memory", TOKEN), InMemory(TOKEN)
    old = bot.server.start(runner.run_dialed_in(bridge, InMemory(TOKEN)))
    wait_for_state(bot, "connected")
    new = bot.server.start(runner.run_dialed_in(bridge, newer))
    old.result(PATIENCE_SECONDS)
    assert len(bot.say("Hello.")) == 1
    assert bot.network.connections == [newer]
    assert bot.read_bridge().state == "connected"
    new.cancel()
    wait_for_state(bot, "connecting")


def test_an_idle_bridge_writes_nothing(unstarted_bot):
    unstarted_bot.bridge.save()
    lease = leases.Lease(Bridge.objects.get())
    lease.take(by_force=False)
    with CaptureQueriesContext(connection) as queries:
        assert lease.keep()
        assert list(leases.get_unclaimed())
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


@atomic_with_retry
def speak_up(after, text):
    line = Turn(mode="reply", text=text, speaker="Marta", unprompted=True, audience=after.audience)
    line.character, line.player = after.character, after.player
    bank.record_turns(log.lock(after.conversation_id), [line], [after.character.mind])


def test_an_unprompted_line_goes_where_the_player_is_or_has_agreed_to_get_it(bot):
    for room in (PUB, None):
        bot.say("Marta, hello", room=room)
        speak_up(Turn.objects.latest("pk"), "Still there?")
        assert bot.read() == ["Still there?"]

    bot.say(bot.make_code())
    bot.game.chat("marta", "I'm at my desk now.", player_id=None)
    speak_up(Turn.objects.latest("pk"), "Nice desk.")
    assert bot.read() == []
    Chat.objects.update(may_write_first=True)
    speak_up(Turn.objects.latest("pk"), "How did it go?")
    assert bot.read() == ["How did it go?"]
