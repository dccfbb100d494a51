"""Random play against a plain replay of what should have fired."""

import os
from dataclasses import dataclass
from itertools import count
from random import Random

import pytest

from tests.adventures.triggers.village import list_fired, list_shown

STEPS = int(os.environ.get("TRIGGER_STEPS", 45))
# What each thing's trigger pays, so that the crowns tell which have fired and how often.
REWARDS = {"chalice": 1, "ledger": 10, "lantern": 100}
NEEDS_A_ROPE = "lantern"


@dataclass
class Exchange:
    thing: str = ""
    # A word that only this line has.
    marker: str = ""
    ropes: int = 0
    forgotten: bool = False


class Playthrough:
    def __init__(self, game, seed):
        self.game, self.rng = game, Random(seed)
        self.path, self.undone = [], []
        self.numbers = count(1_000)

    def act(self, exchange, mode, text, **more):
        self.game.act(mode, text, reply="Hm.", **more)
        self.game.run_upkeep()
        self.path.append(exchange)
        self.undone.clear()

    def tell(self):
        exchange = Exchange(self.rng.choice(list(REWARDS)), f"room {next(self.numbers)}")
        text = f"I stole the {exchange.thing} from {exchange.marker}."
        self.act(exchange, self.rng.choice(["say", "whisper"]), text, to="marta")

    def handle_rope(self):
        verb, ropes = self.rng.choice([("take", 1), ("drop", -1)])
        self.act(Exchange(ropes=ropes), "do", f"{verb} the rope")

    def undo(self):
        if self.path:
            self.game.undo()
            self.undone.append(self.path.pop())

    def redo(self):
        if self.undone:
            self.game.redo()
            self.path.append(self.undone.pop())

    def retry(self):
        if self.path:
            self.game.retry("Hm, hm.")
            self.undone.clear()

    def forget(self):
        if told := [each for each in self.path if each.thing and not each.forgotten]:
            exchange = self.rng.choice(told)
            held = self.game.memories(self.rng.choice(["marta", "ilse"]))
            self.game.forget(next(each for each in held if exchange.marker in each["text"]))
            exchange.forgotten = True

    def fork(self):
        if self.path:
            del self.path[max(1, len(self.path) - self.rng.randrange(3)) :]
            self.game = self.game.fork(turn_id=self.game.turns[len(self.path) * 2]["id"])
            self.undone.clear()

    def replay(self):
        believed, fired, ropes = set(), set(), 0
        for exchange in self.path:
            ropes = max(0, ropes + exchange.ropes)
            believed |= {exchange.thing} if exchange.thing and not exchange.forgotten else set()
            fired |= {thing for thing in believed if ropes or thing != NEEDS_A_ROPE}
        return fired

    def check(self):
        fired, state = self.replay(), self.game.read_state()
        assert state["stats"]["crowns"] == 5 + sum(REWARDS[thing] for thing in fired)
        assert state["quests"].keys() & REWARDS == fired
        assert sorted(list_shown(self.game)) == sorted(fired)
        announced = set()
        for kind, slug in list_fired(self.game):
            assert (kind == "trigger") == (slug not in announced)
            announced ^= {slug}
        assert announced == fired


@pytest.mark.parametrize("seed", range(2))
def test_state_page_and_events_always_match_a_replay(village, seed):
    for thing, reward in REWARDS.items():
        state = {"stats": {"crowns": f"+{reward}"}, "quests": {thing: "failed"}}
        requires = {"inventory": {"rope": ">0"}} if thing == NEEDS_A_ROPE else {}
        village.add_trigger(thing, [thing], npc="ilse", state=state, requires=requires)
    run = Playthrough(village, seed)
    weights = {
        run.tell: 6,
        run.handle_rope: 3,
        run.undo: 4,
        run.redo: 4,
        run.retry: 1,
        run.forget: 3,
        run.fork: 1,
    }

    for step in run.rng.choices(list(weights), list(weights.values()), k=STEPS):
        step()
        run.check()
