"""What people can do in private chats and groups, through a service in memory."""

from dataclasses import replace

from accounts.models import Allowance
from adventures.models import World
from bridges import chats
from bridges.interface import Attachment, Edit, Room, RoomMoved, Sender, TakenBack
from bridges.models import Bridge, Chat, Incoming, Outgoing, Sent
from inference.interface import Failure, ModelError
from personas.cast import get_character
from tests.bridges.in_memory import ANA, BEN, PUB, TOKEN, wait_until
from tests.scripted import Hold
from turns.models import LinkCode, Player, Turn


def list_said():
    said = Turn.objects.filter(mode="say", active=True, erased=False).order_by("pk")
    return list(said.values_list("text", flat=True))


def test_a_fact_told_in_private_reaches_the_browser_after_linking_and_never_a_group(bot):
    assert bot.say("/start") == ["Come in out of the rain."]
    assert bot.say("My sister is called Wrenna.", reply="A fine name.") == ["A fine name."]
    assert set(bot.network.typing) == {"with-1"}
    assert bot.say(bot.make_code())[0].startswith("Linked.")

    bot.game.chat("marta", "I keep bees.", player_id=None)
    assert "Wrenna" in bot.model.last_prompt
    assert bot.read() == []

    bot.say("What do I keep?")
    assert "bees" in bot.model.last_prompt
    bot.game.run_upkeep()
    assert "Wrenna" in bot.say("/memory")[0]

    bot.say("Marta, who is my sister?", room=PUB)
    told = [bot.model.last_prompt, *bot.say("/memory", room=PUB)]
    told += bot.say("/forget Wrenna", room=PUB)
    assert len(told) == 3
    assert not [text for text in told if "Wrenna" in text or "bees" in text]
    assert not Incoming.objects.exclude(text="", name="").exists()

    bot.game.caller.ask("DELETE", bot.game.url + "links/in_memory:1")
    bot.say("Who is my sister?")
    assert "Wrenna" not in bot.model.last_prompt


def test_a_group_is_heard_but_answered_only_when_a_character_is_meant(bot):
    bot.game.add_npc("ode")
    bot.bridge.others.add(get_character(bot.game.id, "ode"))
    assert bot.say("anyone up for darts tonight?", room=PUB) == []
    assert bot.say("hi everyone!", BEN, PUB) == []
    assert bot.say("Marta, beep!", Sender("3", "Other bot", is_bot=True), PUB) == []
    assert not bot.model.requests

    assert bot.say("Ode, sing us something", BEN, PUB, reply="La la.") == ["Ode: La la."]
    assert "darts" in bot.model.last_prompt
    assert "beep" not in bot.model.last_prompt
    replied = {"reply_to": "sent-1", "is_to_bot": True, "thread_id": "7"}
    assert bot.say("louder", room=PUB, reply="LA.", **replied) == ["Ode: LA."]
    post = bot.network.posts[-1]
    assert (post.reply_to, post.thread_id, post.speaker) == (bot.last.id, "7", "Ode")
    assert bot.say("", room=PUB, is_to_bot=True, reply="Yes?") == ["Marta: Yes?"]

    bot.game.configure(initiative="lively")
    assert any(bot.say(f"so who has dart number {n}?", BEN, PUB) for n in range(30))


def test_a_closed_bridge_hears_only_those_let_in_and_its_owner(bot, monkeypatch):
    monkeypatch.setattr(chats, "MOST_KNOCKS", 3)
    bot.change(open=False)
    for number in range(10, 15):
        assert bot.say("/help", Sender(str(number), f"Stranger {number}")) == []
    assert Chat.objects.count() == 3
    assert bot.say("HSY-AAAA-AAAA") == []
    assert bot.say(f"Marta, {bot.make_code()}", BEN, PUB) == []
    assert not (LinkCode.objects.exists())
    assert not (Incoming.objects.exists())

    assert bot.say(f"/start {bot.make_code()}")[0].startswith("Linked.")
    Chat.objects.filter(room_id="pub").update(status="let_in")
    assert "only as a message in a private chat" in bot.say(bot.make_code(), BEN, PUB)[0]
    assert not (LinkCode.objects.exists())
    assert not (list_said())
    assert not (bot.model.requests)

    bot.change(open=True)
    Chat.objects.filter(room_id="pub").update(status="blocked")
    assert bot.say("Marta, hello", BEN, PUB) == []


def test_messages_keep_their_order_once_each_and_chats_do_not_wait_for_each_other(bot):
    hold = Hold("First.")
    bot.model.queue(hold, "For Ben.", "Second.")
    first, second = bot.write("One."), bot.write("Two.")
    bot.deliver(first)
    wait_until(hold.reached.is_set)
    bot.deliver(second, first, bot.write("Hello.", BEN))
    wait_until(lambda: bot.network.posts)
    hold.released.set()
    assert bot.read() == ["For Ben.", "First.", "Second."]

    bot.deliver(first, second)
    assert bot.read() == []
    assert list_said() == ["One.", "Hello.", "Two."]


def test_edits_and_take_backs_follow_the_service_even_after_a_group_moves(bot):
    bot.say("I live in Leeds.", room=PUB, id="1")
    bot.say("look", BEN, PUB, id="2", attachments=(Attachment("sticker", "🐝"),))
    bot.deliver(Edit("pub", "1", "I live in York."), Edit("pub", "unknown", "Boo."))
    assert bot.read() == []
    assert list_said() == ["I live in York.", "look *sends a sticker (🐝)*"]

    moved = replace(PUB, id="big-pub")
    for _ in range(2):
        bot.deliver(bot.last, TakenBack("pub", "2"), RoomMoved("pub", "big-pub"))
    assert bot.say("Marta, where do I live?", room=moved, id="1", reply="York.") == ["York."]
    assert "York" in bot.model.last_prompt
    assert list_said() == ["I live in York.", "Marta, where do I live?"]
    assert Chat.objects.get().room == moved

    hold = Hold("Too late.")
    bot.model.queue(hold)
    bot.deliver(bot.write("My PIN is 4711.", id="oops"))
    wait_until(hold.reached.is_set)
    bot.deliver(TakenBack("with-1", "oops"))
    hold.released.set()
    assert bot.read() == []
    assert not bot.game.knows("marta", "4711")


def test_commands_retry_undo_forget_and_report_only_what_is_ones_own(bot):
    assert "/erase" in bot.say("/help")[0]
    assert bot.say("/undo") == ["There is nothing to undo."]
    bot.say("I stole the ledger.", reply="Oh.")
    assert bot.say("/retry", reply="Oh dear.") == ["Oh dear."]
    bot.deliver(TakenBack("with-1", bot.last.id))
    assert "forgot: “I stole the ledger.”" in bot.say("/forget ledger")[-1]
    bot.say("I sank the ferry.")
    assert bot.say("/Undo")[0].startswith("Undone.")
    bot.say("/me waves", reply="Something rude.")
    assert "ferry" not in bot.model.last_prompt
    assert "I stole" not in bot.model.last_prompt
    assert bot.say("/report rude")[0].startswith("Reported.")
    bot.say("Well?")
    assert "Something rude" not in bot.model.last_prompt

    bot.say("Marta, a pint please", room=PUB)
    for command in ("/undo", "/retry"):
        assert "only your own" in bot.say(command, BEN, PUB)[0]


def test_erasing_oneself_needs_a_yes_and_leaves_nothing(bot):
    bot.say("I am Ana Quill, and I keep bees.")
    bot.say("I like darts.", room=PUB)
    in_group = bot.last
    bot.say("I like chess.", BEN, PUB)
    assert "/erase yes" in bot.say("/erase")[0]
    assert bot.game.knows("marta", "bees")

    bot.deliver(bot.write("/erase yes"))
    wait_until(lambda: bot.network.posts[-1].text.startswith("You are erased."))
    bot.deliver(in_group)
    bot.read()
    assert list_said() == ["I like chess."]
    assert not Player.objects.filter(external_id="in_memory:1").exists()
    rows = str([list(model.objects.values()) for model in (Chat, Incoming, Outgoing, Sent)])
    assert not [word for word in (ANA.name, "in_memory:1", "with-1", "darts") if word in rows]


def test_limits_the_watch_list_and_a_failing_model_are_explained(bot, settings):
    World.objects.update(watch_list="arsenic")
    assert "moderator" in bot.say("Sell me arsenic.")[0]
    assert bot.say("Any advice?", reply="Try arsenic.") == [
        "A reply was held back for a moderator."
    ]

    failure = ModelError(Failure.TIMEOUT, "The model at 10.0.0.7 is silent.")
    [notice] = bot.say("Hello?", reply=failure)
    assert "/retry" in notice
    assert "10.0.0.7" not in notice
    assert "10.0.0.7" in bot.read_bridge().last_error
    assert bot.say("/retry", reply="Here I am.") == ["Here I am."]

    Allowance.objects.create(user=bot.game.caller.user, daily_tokens=0)
    assert "used up" in bot.say("More!")[0]
    assert bot.say("More!!") == []

    settings.RATE_LIMITS, settings.PLAYER_CALLS_PER_MINUTE = True, 1
    answers = [bot.say(f"spam {n}", BEN, Room("hall", is_group=True)) for n in range(3)]
    assert [len(each) for each in answers] == [0, 1, 0]
    assert list_said()[-1] == "spam 0"


def test_a_fork_and_an_archive_leave_the_bridge_behind_and_a_purge_takes_it(bot):
    bot.say("Marta, hello", room=PUB)
    bot.game.fork()
    archive = bot.game.caller.send("GET", bot.game.resource + "exports/archive/")
    assert archive.status_code == 200
    assert Bridge.objects.count() == 1
    bot.game.caller.ask("DELETE", bot.game.resource)
    wait_until(lambda: not bot.network.connections)
    bot.game.run_upkeep()
    assert not (Chat.objects.exists())
    assert not (Bridge.objects.exists())
    assert TOKEN not in bot.bridge.sealed_token


def test_a_chat_in_chinese_gets_its_notices_in_chinese(bot):
    bot.say("我家在成都，养了一只猫。")
    assert "/undo: 撤销" in bot.say("/help")[0]
    assert bot.say("/undo")[0].startswith("已撤销")
    assert bot.say("/undo", BEN) == ["There is nothing to undo."]
