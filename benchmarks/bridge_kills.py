"""Kill a real server again and again while a bridge is busy, and see what is lost or doubled.

Five people write in private and in five groups, also while the server is down. Every message is
numbered, and a stand-in model names the number that it answers. The service is a stand-in too.
"""

import argparse
import math
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from random import Random

from tests.bridges.bot import STAND_INS, Bot, make_group, make_person
from tests.bridges.loopback.base import BOT, wait_for
from tests.live_server import LiveServer
from tests.model_server import ModelServer, Received, Reply

NAMES = ["Ana", "Ben", "Cleo", "Dev", "Eli"]
# So many of a group's messages mention the bot.
MENTIONED_SHARE = 0.3
SECONDS_BETWEEN_MESSAGES = 0.15
# Of each round's messages, so many are sent after its kill.
SHARE_WHILE_DOWN = 0.2
PATIENCE_SECONDS = 300

SAID, ANSWERED = re.compile(r"Crate (\d+) has come"), re.compile(r"Noted, number (\d+)\.")


def answer(call: Received) -> Reply:
    numbers = SAID.findall(call.prompt)
    return Reply(f"Noted, number {max(numbers, key=int, default=0)}.", delay_seconds=0.02)


class Crowd:
    def __init__(self, bot: Bot, rng: Random) -> None:
        self.bot, self.rng = bot, rng
        self.people = [make_person(name) for name in NAMES]
        self.groups = [make_group(f"Dock {name}") for name in NAMES]
        self.said = 0
        self.asked: list[int] = []

    def greet(self) -> None:
        """Discord and QQ can be asked what was missed only in chats that are known."""
        for person, group in zip(self.people, self.groups, strict=True):
            self.bot.talk(person, "Good morning.")
            self.bot.talk(person, "Good morning.", group=group)

    def say(self) -> None:
        self.said += 1
        group = self.rng.choice(self.groups) if self.rng.random() < 0.5 else None
        mention = BOT if group and self.rng.random() < MENTIONED_SHARE else None
        if mention or not group:
            self.asked.append(self.said)
        text = f"Crate {self.said} has come."
        self.bot.service.say(self.rng.choice(self.people), text, group=group, mention=mention)


def is_idle(bot: Bot) -> bool:
    waiting = "SELECT id FROM bridges_incoming WHERE waiting UNION SELECT id FROM bridges_outgoing"
    return not bot.query(waiting)


def restart(bot: Bot) -> None:
    """Return once the bridge is at work again, so that the next kill doesn't hit its start."""
    stored = "SELECT count(*) FROM bridges_incoming"
    before = bot.query(stored)
    bot.server.start()
    wait_for(lambda: bot.query(stored) != before and is_idle(bot), PATIENCE_SECONDS)


def count_numbers(pattern: re.Pattern[str], texts: list[str]) -> Counter[int]:
    return Counter(int(number) for text in texts for number in pattern.findall(text))


def run(bot: Bot, crowd: Crowd, *, messages: int, kills: int) -> tuple[int, str]:
    """Return how many kills found work under way, and all that the server logged."""
    busy_kills, logs = 0, ""
    for kill in range(1, kills + 1):
        share = messages * kill // kills - crowd.said
        while_down = math.ceil(share * SHARE_WHILE_DOWN)
        for _ in range(share - while_down):
            crowd.say()
            time.sleep(crowd.rng.uniform(0, 2 * SECONDS_BETWEEN_MESSAGES))
        bot.server.kill()
        busy_kills += not is_idle(bot)
        logs += bot.server.output
        for _ in range(while_down):
            crowd.say()
        restart(bot)
    with suppress(AssertionError):  # What is still missing then is counted as lost.
        wait_for(
            lambda: len(count_numbers(SAID, bot.list_memories())) == messages and is_idle(bot),
            PATIENCE_SECONDS,
        )
    return busy_kills, logs + bot.server.output


def report(bot: Bot, crowd: Crowd, logs: str) -> bool:
    """Print the counts, and return whether every promise was kept."""
    remembered = count_numbers(SAID, bot.list_memories())
    replies = bot.query(
        "SELECT asked.text, reply.text FROM turns_turn reply "
        "JOIN turns_turn asked ON asked.id = reply.answers_id WHERE asked.text LIKE 'Crate %'"
    )
    answered = count_numbers(SAID, [asked for asked, _ in replies])
    written = count_numbers(
        ANSWERED, [text for (text,) in bot.query("SELECT text FROM turns_turn")]
    )
    sent = count_numbers(ANSWERED, [each.text for each in bot.service.list_sent()])
    faults = {
        "Lost": crowd.said - len(remembered),
        "Remembered twice": remembered.total() - len(remembered),
        "Left unanswered": len(set(crowd.asked) - set(answered)),
        "Answered twice": answered.total() - len(answered),
        "Replies never sent": (written - sent).total(),
        "Calls that broke the service's rules": len(bot.service.violations),
        "Tokens in the log": logs.count(bot.service.token),
    }
    print(f"Messages: {crowd.said}, of which {len(crowd.asked)} asked for a reply")
    for name, number in faults.items():
        print(f"{name}: {number}")
    print(f"Replies sent twice: {(sent - written).total()}")
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--service", choices=STAND_INS, default="telegram")
    parser.add_argument("--messages", type=int, default=500)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not 0 < options.kills <= options.messages:
        parser.error("Give at least one kill, and at least one message for each.")
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(answer) as model,
        STAND_INS[options.service]() as service,
    ):
        env = {"HEARSAY_UPKEEP_MODEL": "none", "HEARSAY_RATE_LIMITS": "off"}
        with LiveServer(folder, env | model.environment() | service.environment) as server:
            bot = Bot(server, service)
            bot.wait_until("connected")
            crowd = Crowd(bot, Random(options.seed))
            crowd.greet()
            busy_kills, logs = run(bot, crowd, messages=options.messages, kills=options.kills)
            print(f"Kills: {options.kills}, of which {busy_kills} found work under way")
            if not report(bot, crowd, logs):
                sys.exit(f"A promise was broken. The server said:\n{logs}")


if __name__ == "__main__":
    main()
