"""What a bridge does when a cap is reached, a save is loaded or its bot is changed."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import Allowance
from bridges import inbox, outbox, set_up
from bridges.interface import Account, Edit, TakenBack, Wait
from bridges.models import Chat
from tests.bridges.in_memory import BEN, PUB, InMemory, wait_until
from tests.bridges.test_chats import list_said
from tests.bridges.test_runner import speak_up
from turns.models import Player, Turn


def test_past_the_daily_cap_a_message_is_still_heard_and_can_be_answered_later(bot):
    Allowance.objects.create(user=bot.game.caller.user, daily_tokens=0)
    assert "used up" in bot.say("I keep bees.")[0]
    assert bot.say("I sank the ferry.") == []
    assert "forgot" in bot.say("/forget ferry")[0]
    assert bot.say("And what do I keep?") == []
    assert "used up" in bot.say("Marta, I like darts.", room=PUB)[0]
    assert bot.game.knows("marta", "darts")
    assert not bot.model.requests

    Allowance.objects.all().delete()
    assert bot.say("/retry", reply="Bees.") == ["Bees."]
    assert "I keep bees" in bot.model.last_prompt
    assert "sank" not in bot.model.last_prompt


def test_after_a_load_a_group_is_the_same_and_its_messages_can_be_changed(bot):
    slots = bot.game.url + "saves/"
    bot.game.caller.ask("PUT", slots + "before", {})
    bot.say("I live in Leeds.", room=PUB, id="home")
    bot.say("My PIN is 4711.", room=PUB, id="oops")
    bot.game.caller.ask("PUT", slots + "after", {})
    for slot in ("before", "after"):
        bot.game.caller.ask("POST", f"{slots}{slot}/load", {})
    bot.game.run_upkeep()

    bot.deliver(Edit("pub", "home", "I live in York."), TakenBack("pub", "oops"))
    bot.say("Marta, where do I live?", room=PUB)
    assert "York" in bot.model.last_prompt
    assert not bot.game.knows("marta", "4711")


def test_nothing_is_fetched_from_while_a_chat_was_shut_out(bot):
    bot.say("Hello.")
    chat = Chat.objects.get()
    for status in (Chat.Status.BLOCKED, Chat.Status.LET_IN):
        set_up.set_status(chat, status)
    assert inbox.list_last_heard(chat.bridge_id) == []

    bot.say("Hello again.", id="back")

    assert [each.message_id for each in inbox.list_last_heard(chat.bridge_id)] == ["back"]


def test_another_bot_numbers_its_messages_afresh(bot, monkeypatch):
    async def check(self):
        return Account("10", "@other_bot")

    bot.say("To the old bot.", id="1")
    monkeypatch.setattr(InMemory, "check", check)
    bot.bridge.restart()
    wait_until(lambda: bot.read_bridge().account_id == "10")

    assert len(bot.say("To the new bot.", id="1")) == 1
    assert list_said() == ["To the old bot.", "To the new bot."]


def test_a_reply_is_sent_as_its_display_scripts_show_it(bot):
    panel = "<style>p {color: red}</style><div>Mood: $1</div><div>Tea &amp; cake</div>"
    replacements = {r"/\[plan:.*?\]/": "", r"/\[mood:(\w+)\]/": panel}
    scripts = [
        {"findRegex": find, "replaceString": shown, "placement": [2], "markdownOnly": True}
        for find, shown in replacements.items()
    ]
    persona = f"/api/v1/worlds/{bot.game.world}/personas/marta/"
    bot.game.caller.ask("PATCH", persona, {"regex_scripts": scripts})

    assert bot.say("Hello.", reply="[plan: rob her] *nods* 1 < 2") == ["*nods* 1 < 2"]
    assert bot.say("Well?", reply="Hm. [mood:calm]") == ["Hm.\nMood: calm\nTea & cake"]


def test_a_line_that_was_held_up_keeps_to_quiet_hours(bot, monkeypatch):
    hour = timezone.now().hour
    bot.say(f"/writefirst on UTC {hour}-{(hour + 2) % 24}")
    bot.say("Hello.")
    monkeypatch.setattr(outbox, "LATE_AFTER", timedelta(0), raising=False)
    speak_up(Turn.objects.latest("pk"), "How did it go?")
    assert bot.read() == []

    bot.say("/writefirst 0-0")
    speak_up(Turn.objects.latest("pk"), "Well?")
    assert bot.read() == ["Well?"]

    # As after unlinking, which leaves the chat with a new player.
    Player.objects.update(time_zone="")
    speak_up(Turn.objects.latest("pk"), "Are you up?")
    assert bot.read() == []


def test_erasures_are_limited_and_their_last_words_wait_out_a_rate_limit(bot, settings):
    settings.RATE_LIMITS = True
    bot.network.failures.append(Wait(0.01))
    bot.deliver(bot.write("/erase yes", BEN, PUB))
    wait_until(lambda: bot.network.posts)
    assert bot.read()[0].startswith("You are erased.")

    assert "limited" in bot.say("/erase yes", BEN, PUB, id="again")[0]
