"""A stand-in model that can be made to misbehave toward one table at a time."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.model_server import Fault, ModelServer, Received, Reply

KEY = "sk-stand-in-0123456789"
TIMEOUT_SECONDS = 3
CHUNK_SECONDS = 0.04
UPKEEP_SECONDS = 0.2
# Only a reply that broke off has this word, so no stored turn may.
UNFINISHED = "unfinished"

# Every action has one, such as zq2anasecret17x: its table, its player, its kind and its number.
MARK = re.compile(r"zq(\d+)(ana|ben)(public|secret|aside)(\d+)x")

Answer = Reply | Fault


@dataclass
class Trouble:
    answer: Callable[[], Answer]
    reaches_upkeep: bool
    struck: threading.Event = field(default_factory=threading.Event)


class StandIn(ModelServer):
    """Repeats the newest mark in its prompt, so that a reply shows whose it is."""

    def __init__(self) -> None:
        super().__init__(self.respond)
        self.troubles: dict[int, Trouble] = {}

    def describe(self) -> dict[str, str]:
        return self.environment("openai") | {
            "OPENAI_API_KEY": KEY,
            "HEARSAY_UPKEEP_MODEL": "openai:upkeep",
            "HEARSAY_MODEL_TIMEOUT": str(TIMEOUT_SECONDS),
        }

    def respond(self, call: Received) -> Answer:
        is_upkeep = call.body["model"] == "upkeep"
        mark = max(MARK.finditer(call.prompt), key=lambda found: int(found[4]), default=None)
        trouble = mark and self.troubles.get(int(mark[1]))
        if trouble and (trouble.reaches_upkeep or not is_upkeep):
            trouble.struck.set()
            return trouble.answer()
        if is_upkeep:
            return Reply(["Little happened."], delay_seconds=UPKEEP_SECONDS)
        text = f"So the matter of {mark and mark[0]} is heard. The fire burns low, and rain falls."
        return Reply(text, delay_seconds=CHUNK_SECONDS)


def hang() -> Answer:
    return Reply(f"An {UNFINISHED} thought. And", hold=threading.Event())


def refuse_for_now() -> Answer:
    return Fault(429, headers={"retry-after": "1"})


def break_down() -> Answer:
    return Fault(500, f"Could not bill the key {KEY}.")


CUTS = [Reply(f"An {UNFINISHED} thought. And", ending=end) for end in ("cut", "drop", "error")]
GARBAGE = [
    Fault(200, f"Not a stream at all, and {UNFINISHED}."),
    Reply(""),
    Reply(["\x00\x1b[2J\ud800", "\udfff\uffff\x7f"]),
    Reply(['{"text": [null, {"emote": ', "\x00}}}]]"]),
    Reply(["<script>alert(1)</script> {{ 7 * 7 }} '; -- ", "%s \\u0000"]),
    Reply(["ha" * 500] * 50),
]
