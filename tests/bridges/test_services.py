"""One suite for every chat service: a real server, the real library, and a stand-in on loopback.

Each service has one bridge for the whole file, and each test brings its own people and groups.
"""

import json
import threading
from contextlib import ExitStack

import httpx2
import pytest

from tests.bridges.bot import STAND_INS, Bot, make_group, make_person
from tests.bridges.loopback.base import BOT, wait_for
from tests.live_server import TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer, Reply


def only(*names):
    return pytest.mark.parametrize("bot", names, indirect=True)


@pytest.fixture(scope="module")
def model():
    with ModelServer("I see.") as model:
        yield model


@pytest.fixture(scope="module")
def bots(tmp_path_factory, model):
    env = model.environment() | {"HEARSAY_UPKEEP_MODEL": "none", "HEARSAY_RATE_LIMITS": "off"}
    # The log hides nothing, so it shows whether a token could reach it at all.
    env["HEARSAY_LOG_FORMAT"] = "unredacted"
    with ExitStack() as stack:
        services = [stack.enter_context(make()) for make in STAND_INS.values()]
        for service in services:
            env |= service.environment
        server = stack.enter_context(LiveServer(tmp_path_factory.mktemp("bridges"), env))
        bots = {service.name: Bot(server, service) for service in services}
        for bot in bots.values():
            # The first connection imports a library, which is slow on a busy machine.
            bot.wait_until("connected", TIMEOUT_SECONDS)
        yield bots


@pytest.fixture
def bot(request, bots, model):
    bot = bots[request.param]
    bot.wait_until("connected")
    model.requests.clear()
    yield bot
    violations, bot.service.violations = bot.service.violations, []
    assert violations == []
    assert bot.service.token not in bot.server.output + json.dumps(bot.ask("GET", bot.url))
    assert "Traceback" not in bot.server.output


every_service = only(*STAND_INS)


def read_last_prompt(model):
    return model.requests[-1].system + model.requests[-1].prompt


@every_service
def test_a_private_fact_reaches_the_browser_after_linking_and_never_the_group(bot, model):
    ana, tavern = make_person(), make_group()

    def ask_in_browser():
        # With no id, the line is the account's own, as on the chat page.
        question = {"text": "Where did I hide my savings?", "player_id": None}
        bot.ask("POST", f"{bot.game}npcs/marta/chat", question)
        return read_last_prompt(model)

    assert bot.talk(ana, "I hid my savings under the quince tree.").text == "I see."
    assert "quince" not in ask_in_browser()

    bot.talk(ana, bot.ask("POST", f"{bot.game}link-codes")["code"])
    assert "quince" in ask_in_browser()

    bot.talk(ana, "Where did I hide my savings?", group=tavern)
    assert "my savings" in read_last_prompt(model)
    assert "quince" not in read_last_prompt(model)


@every_service
def test_in_a_group_she_hears_people_and_answers_only_what_is_for_her(bot, model):
    service, tavern = bot.service, make_group("The Salty Dog")
    ana, ben, spam = make_person(), make_person("Ben"), make_person("Spam", is_bot=True)

    service.say(ben, "Look what I caught", group=tavern, attachment="picture")
    service.say(ben, "", group=tavern, attachment="sticker")
    service.say(ana, "🐟 Well done,", group=tavern, mention=ben)
    service.say(spam, "Buy my turnips", group=tavern, mention=BOT)
    answer = bot.talk(ana, "Can you cook it?", group=tavern)
    bot.talk(ben, "With lemon?", group=tavern, mention=None, reply_to=answer)

    assert len(model.requests) == len(service.read(tavern)) == 2
    prompt = read_last_prompt(model)
    assert all(each in prompt for each in ("I caught", "picture", "sticker", "Well done, @Ben"))
    assert "turnips" not in prompt
    assert "Can you cook it?" in bot.list_memories()
    chats = bot.ask("GET", f"{bot.url}chats/")["results"]
    assert any("The Salty Dog" in chat["title"] for chat in chats)


@every_service
def test_a_reply_pings_nobody_and_a_long_one_comes_in_whole_sentences(bot, model):
    ana, ben = make_person(), make_person("Ben")
    model.queue("Hear me, @everyone and @bennet [CQ:at,qq=all] <@100000000000000001>!")
    assert not bot.talk(ana, "Call them all.").pings

    story = " ".join(f"Wave {number} broke on the_old_pier." for number in range(150))
    model.queue(Reply([story], hold=(hold := threading.Event())))
    bot.service.say(ben, "Tell me of the storm.")
    wait_for(lambda: ben in bot.service.typing)
    hold.set()

    wait_for(lambda: "Wave 149" in "".join(bot.service.read(ben)))
    parts = bot.service.read(ben)
    assert len(parts) > 1
    assert all(part.endswith("pier.") for part in parts)
    assert " ".join(parts).replace("\\_", "_") == story


@every_service
def test_commands_are_given_as_the_service_has_them(bot, model):
    ana, tavern = make_person(), make_group()
    bot.talk(ana, "Name a fish.", group=tavern)
    model.queue("A herring.")

    bot.service.command(ana, "/retry a small one", group=tavern)

    wait_for(lambda: bot.service.read(tavern) == ["I see.", "A herring."])
    assert "a small one" in read_last_prompt(model)
    assert not bot.count_memories("/retry")


@every_service
def test_replies_wait_out_a_rate_limit_in_order_and_a_repeat_is_harmless(bot, model):
    service, ana = bot.service, make_person()
    model.queue("First.", "Second.")
    service.mishaps.append("limit")

    service.repeat(service.say(ana, "The ferry is late."))
    service.say(ana, "So is the post.")

    wait_for(lambda: service.read(ana) == ["First.", "Second."])
    assert bot.count_memories("The ferry is late.") == 1


@every_service
def test_a_dropped_connection_loses_nothing(bot, model):
    service, ana = bot.service, make_person()
    service.mishaps.append("drop")
    bot.talk(ana, "The bell rang.")
    # Only Discord can tell that a send whose answer was lost has arrived already.
    copies = 1 if service.name == "discord" else 2
    wait_for(lambda: not bot.query("SELECT id FROM bridges_outgoing"))
    assert service.read(ana) == ["I see."] * copies

    service.drop()
    model.queue("Still here.")

    assert bot.talk(ana, "Said while the line was down.").text == "Still here."
    assert bot.count_memories("The bell rang.") == bot.count_memories("the line was down") == 1


@every_service
def test_someone_who_blocks_the_bot_holds_up_nobody_else(bot, model):
    ana, ben = make_person(), make_person("Ben")
    bot.service.blocked_by.add(ana)
    bot.service.say(ana, "Go away.")
    wait_for(lambda: model.requests)

    assert bot.talk(ben, "Good evening.").text == "I see."
    assert bot.service.read(ana) == []
    bot.service.blocked_by.clear()
    wait_for(lambda: not bot.query("SELECT id FROM bridges_outgoing"))


@only("telegram", "discord")
def test_an_edit_changes_the_memory_unless_the_text_is_the_same(bot, model):
    ana = make_person()
    said = bot.service.say(ana, "My boat is the Heron.")
    wait_for(lambda: bot.service.read(ana))

    bot.service.edit(said, said.text)
    bot.service.edit(said, "My boat is the Petrel.")

    wait_for(lambda: bot.count_memories("Petrel"))
    assert not bot.count_memories("Heron")
    assert bot.service.read(ana) == ["I see."]


@only("onebot", "discord")
def test_what_is_taken_back_is_erased(bot):
    ana, tavern = make_person(), make_group()
    said = [bot.service.say(ana, "I owe the miller.", group=group) for group in (None, tavern)]
    wait_for(lambda: bot.count_memories("miller") == 2)

    for message in said:
        bot.service.take_back(message)

    wait_for(lambda: not bot.count_memories("miller"))


@only("telegram", "discord")
def test_a_revoked_token_is_reported_plainly(bot):
    bot.service.revoke()

    assert "doesn't accept this token" in bot.wait_until("revoked")["last_error"]

    bot.service.is_revoked = False
    bot.ask("PATCH", bot.url, {"enabled": True})
    bot.wait_until("connected")
    assert bot.talk(make_person(), "Are you back?").text == "I see."


@only("telegram")
@pytest.mark.parametrize("announce", [True, False])
def test_a_group_that_becomes_a_supergroup_is_the_same_group(bot, model, announce):
    service, ana, tavern = bot.service, make_person(), make_group()
    model.queue(Reply("Noted.", hold=(hold := threading.Event())))
    service.say(ana, "The regatta is on Sunday.", group=tavern, mention=BOT)

    service.upgrade(tavern, ana, announce=announce)
    hold.set()

    wait_for(lambda: service.read(tavern) == ["Noted."])
    bot.talk(ana, "When is it?", group=tavern)
    assert "regatta" in read_last_prompt(model)


@only("telegram")
def test_telegram_answers_in_a_forums_topic_and_leaves_other_bots_commands_alone(bot, model):
    service, ana, forum = bot.service, make_person(), make_group()

    service.say(ana, "Nice weather.", group=forum, topic=9000)
    service.say(ana, "/undo@other_bot", group=forum, topic=9000)
    assert bot.talk(ana, "Is it not?", group=forum, topic=9000).topic == 9000
    assert len(model.requests) == 1
    assert "Nice weather." in read_last_prompt(model)

    model.queue("Lovely.")
    again = bot.talk(ana, "/retry@Marta_bot", group=forum, topic=9000, mention=None)
    assert (again.text, again.topic) == ("Lovely.", 9000)
    assert {"retry", "undo"} <= set(service.commands)


@only("telegram")
def test_telegram_reports_a_second_reader_and_a_webhook(bot):
    def read_beside_it():
        httpx2.post(f"{bot.service.url}/bot{bot.service.token}/getUpdates")
        return "Another program is reading" in bot.ask("GET", bot.url)["last_error"]

    wait_for(read_beside_it)

    ana = make_person()
    bot.service.has_webhook = True
    bot.service.say(ana, "Anyone there?")

    wait_for(lambda: "another program's webhook" in bot.wait_until("retrying")["last_error"])

    bot.service.has_webhook = False
    wait_for(lambda: bot.service.read(ana) == ["I see."] and not bot.service.updates)


@only("discord")
def test_discord_fetches_what_a_lost_session_missed_and_asks_for_the_content_intent(bot):
    service, ana = bot.service, make_person()
    bot.talk(ana, "Before the storm.")
    service.allows_content = False
    service.end_session()
    for text in ("During the storm.", "After the storm."):
        service.say(ana, text)

    assert "Message Content Intent" in bot.wait_until("revoked")["last_error"]

    service.allows_content = True
    bot.ask("PATCH", bot.url, {"enabled": True})
    wait_for(lambda: len(service.read(ana)) == 3)
    heard = [text.split()[0] for text in bot.list_memories() if text.endswith(" the storm.")]
    assert heard[-3:] == ["Before", "During", "After"]


@only("onebot")
def test_qq_survives_nonsense_and_reports_being_signed_out(bot):
    service, ana = bot.service, make_person()
    for frame in ("{", "[]", '{"echo": [1]}', '{"post_type": "message", "message": 7}'):
        service.write(frame)
    assert bot.talk(ana, "Still there?").text == "I see."

    service.sign_out()

    wait_for(lambda: "signed out" in bot.ask("GET", bot.url)["last_error"])
    service.is_online = True


@only("onebot")
def test_qq_may_send_strings_on_two_sockets_and_an_old_token_stops_working(bot, model):
    service, ana, tavern = bot.service, make_person(), make_group()
    new = bot.ask("POST", f"{bot.url}renew-token/")["token"]
    wait_for(lambda: service.refusals)

    service.hang_up()
    service.roles, service.sends_strings = ["API", "Event"], True
    service.connect(service.address, new)
    wait_for(lambda: service.is_connected)
    bot.talk(ana, "Fish & chips [CQ:at,qq=all] &#91;", group=tavern, attachment="picture")

    assert bot.count_memories("Fish & chips [CQ:at,qq=all] &#91;") == 1
    assert "picture" in read_last_prompt(model)
    service.hang_up()
    service.roles, service.sends_strings = ["Universal"], False
    service.connect(service.address, new)
    wait_for(lambda: service.is_connected)
