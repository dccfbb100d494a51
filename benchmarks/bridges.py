"""Fifty busy groups on one bot: the time that Hearsay adds, and the model calls that it makes.

    .venv/bin/python -m benchmarks.bridges [--campaign FILE] [--database-url URL]

A stand-in for Telegram delivers the messages at random moments, and one in five mentions the bot.
Added time runs from delivery until the reply arrives there, less the time for which the model was
writing for that group. Initiative is off, so no other message has a reason to be answered.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any

import psutil

from benchmarks.chat import start_with_npc
from benchmarks.rig import Rig, describe_times, make_parser, open_rig, read_lines
from tests.bridges.loopback.base import BOT, Group, Message, Person, wait_for
from tests.bridges.loopback.telegram import TelegramServer
from tests.model_server import Reply

PEOPLE_EACH = 5
MENTION_CHANCE = 0.2
MODEL_SECONDS = 1
MESSAGE_CHARACTERS = 200
PATIENCE_SECONDS = 300

# Each message ends with its number, so the highest in a prompt tells which group it is for.
_NUMBER = re.compile(r"#(\d+)#")


class TimedTelegram(TelegramServer):
    def __init__(self) -> None:
        super().__init__()
        self.added_at: dict[int, float] = {}

    def add(self, *args: Any, **details: Any) -> Message:
        message: Message = super().add(*args, **details)
        self.added_at[message.id] = time.perf_counter()
        return message


class Crowd:
    def __init__(
        self, service: TimedTelegram, groups: int, lines: Iterator[tuple[str, str]]
    ) -> None:
        self.service, self.lines, self.rng = service, lines, Random(0)
        self.groups = [Group(1_000 + number, f"Group {number}") for number in range(groups)]
        self.said: list[Message] = []

    def say(self, group: Group, seat: int, *, mention: bool) -> None:
        number = group.id * PEOPLE_EACH + seat
        text = f"{next(self.lines)[1][:MESSAGE_CHARACTERS]} #{len(self.said)}#"
        person, called = Person(number, f"Guest{number}"), BOT if mention else None
        self.said.append(self.service.say(person, text, group=group, mention=called))

    def introduce(self) -> None:
        """Have everyone speak once, and each group get a reply."""
        for seat in range(PEOPLE_EACH):
            for group in self.groups:
                self.say(group, seat, mention=seat == PEOPLE_EACH - 1)

    def chatter(self, seconds: float, gap_seconds: float) -> None:
        due = began = time.perf_counter()
        while (due := due + self.rng.expovariate(len(self.groups) / gap_seconds)) < began + seconds:
            time.sleep(max(0, due - time.perf_counter()))
            group, seat = self.rng.choice(self.groups), self.rng.randrange(PEOPLE_EACH)
            self.say(group, seat, mention=self.rng.random() < MENTION_CHANCE)

    def wait_for_replies(self) -> None:
        asked = sum(each.mention is not None for each in self.said)
        wait_for(lambda: len(self.service.list_sent()) >= asked, PATIENCE_SECONDS)


def measure_added(rig: Rig, crowd: Crowd, replies: list[Message]) -> tuple[list[float], int]:
    """Return each reply's added milliseconds, and how many calls were for unmentioned messages."""
    calls = defaultdict(list)
    for call in rig.model.requests:
        calls[crowd.said[max(map(int, _NUMBER.findall(call.prompt)))].place].append(call)
    unasked = len(rig.model.requests) - sum(each.mention is not None for each in crowd.said)
    added = []
    for reply in replies:
        began, ended = (crowd.service.added_at[each.id] for each in (reply.reply_to, reply))
        writing = (
            min(ended, call.ended_at or ended) - max(began, call.started_at)
            for call in calls[reply.place]
        )
        added.append((ended - began - sum(max(0, seconds) for seconds in writing)) * 1000)
    return added, unasked


def measure_processor_seconds(rig: Rig) -> float:
    return sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in rig.members)


def report(rig: Rig, crowd: Crowd, seconds: float, gap_seconds: float) -> None:
    adventure_id, npc = start_with_npc(rig)
    rig.call("PATCH", f"/api/v1/adventures/{adventure_id}/", {"initiative": "off"})
    bridge = {"service": "telegram", "token": crowd.service.token, "open": True}
    npcs = [npc.rpartition("/")[2]]
    rig.call("POST", "/api/v1/bridges/", bridge | {"adventure": adventure_id, "npcs": npcs})
    rig.model.default = Reply(["Well, that is one way to see it."], delay_seconds=MODEL_SECONDS)
    crowd.introduce()
    crowd.wait_for_replies()
    rig.drain_upkeep(adventure_id)

    said, sent = len(crowd.said), len(crowd.service.list_sent())
    spent = measure_processor_seconds(rig)
    crowd.chatter(seconds, gap_seconds)
    crowd.wait_for_replies()
    rig.drain_upkeep(adventure_id)
    spent, said = measure_processor_seconds(rig) - spent, len(crowd.said) - said

    added, unasked = measure_added(rig, crowd, crowd.service.list_sent()[sent:])
    print(f"{len(crowd.groups)} groups, {said} messages in {seconds:g} s, {len(added)} answered")
    print(f"Added to the model's time: {describe_times(added)} (target: p95 under 200 ms)")
    print(f"Model calls for messages that need no answer: {unasked} (target: 0)")
    print(f"Processor time, with upkeep: {spent / said * 1000:.1f} ms a message")
    print(f"Memory: {rig.measure_memory_mb():.0f} MB")
    print(*crowd.service.violations, rig.read_warnings(), sep="\n", end="")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--groups", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--gap", type=float, default=6, help="mean seconds between a group's lines")
    arguments = parser.parse_args()
    with (
        TimedTelegram() as service,
        open_rig(arguments.database_url, variables=service.environment) as rig,
    ):
        crowd = Crowd(service, arguments.groups, read_lines(arguments.campaign))
        report(rig, crowd, arguments.seconds, arguments.gap)


if __name__ == "__main__":
    main()
