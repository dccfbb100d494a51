"""Random play against a plain list of what should be on the path."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count, product
from random import Random

import pytest

from adventures.cards.kept import CARD_LINES, RECURRING_TURNS
from tests.adventures.kept_cards import claim_deeds, read_cards
from tests.game import in_thread
from turns import jobs
from turns.models import Job

STEPS = 110
MARKER = re.compile(r"Zq[a-z]{3}")
SCENERY = "The mist drifts over the moor and the wind moves in the grass. " * 2


@dataclass
class Exchange:
    action: str
    reply: str


class Playthrough:
    def __init__(self, game, upkeep_model, seed):
        self.game = game
        self.rng = Random(seed)
        self.markers = ("Zq" + "".join(each) for each in product("abcdefghijklmnop", repeat=3))
        self.path = []
        self.undone = []
        self.late = count()
        upkeep_model.default = self.summarize

    def summarize(self, prompt):
        """Repeat every marker, so that a stale summary would show. Sometimes finish late."""
        if next(self.late) % 4 == 3:
            in_thread(self.rng.choice([self.edit, self.undo]))
        return "SUMMARY: " + " ".join(f"Met {marker}." for marker in MARKER.findall(prompt))

    def write_action(self):
        return self.rng.choice(["take the coin", "drop the coin", f"greet {next(self.markers)}"])

    def write_reply(self):
        return f"{SCENERY}You meet {next(self.markers)}."

    def act(self):
        exchange = Exchange(self.write_action(), self.write_reply())
        reply = self.game.do(exchange.action, reply=exchange.reply)
        self.path.append(exchange)
        self.undone.clear()
        self.check_prompt(reply)

    def undo(self):
        if self.path:
            self.game.undo()
            self.undone.append(self.path.pop())

    def undo_far(self):
        for _ in range(4):
            self.undo()

    def redo(self):
        if self.undone:
            self.game.redo()
            self.path.append(self.undone.pop())

    def retry(self):
        if self.path:
            self.path[-1].reply = self.write_reply()
            self.undone.clear()
            self.check_prompt(self.game.retry(self.path[-1].reply))

    def edit(self):
        if self.path:
            index = self.rng.randrange(len(self.path) * 2)
            text = self.write_reply() if index % 2 else self.write_action()
            setattr(self.path[index // 2], "reply" if index % 2 else "action", text)
            self.game.edit(self.game.turns[index + 1]["id"], text)

    def fork(self):
        if self.path:
            del self.path[max(1, len(self.path) - self.rng.randrange(3)) :]
            self.game = self.game.fork(turn_id=self.game.turns[len(self.path) * 2]["id"])
            self.undone.clear()

    def run_a_job_twice(self):
        if ids := list(
            Job.objects.filter(periodic=False).order_by("pk").values_list("pk", flat=True)
        ):
            job_id = self.rng.choice(ids)
            jobs.run(job_id)
            jobs.run(job_id)

    def check_prompt(self, reply):
        on_path = set(MARKER.findall(repr(self.path)))
        assert set(MARKER.findall(self.game.prompt)) <= on_path
        self.game.check_spanned(reply)

    def check_story_and_state(self):
        assert self.game.story[1:] == [text for each in self.path for text in vars(each).values()]
        replayed = Counter()
        for exchange in self.path:
            replayed += Counter(coin={"take": 1, "drop": -1}.get(exchange.action[:4], 0))
        assert self.game.caller.ask("GET", self.game.url + "state")["inventory"] == replayed


@pytest.mark.parametrize("seed", range(2))
def test_summary_prompt_and_state_always_follow_the_active_path(game, upkeep_model, seed):
    game.configure(context_tokens=1000, layout=["classic", "cached"][seed % 2])
    run = Playthrough(game, upkeep_model, seed)
    weights = {
        run.act: 24,
        run.undo: 2,
        run.undo_far: 1,
        run.redo: 4,
        run.retry: 2,
        run.edit: 3,
        run.fork: 1,
        run.run_a_job_twice: 8,
    }

    for step in run.rng.choices(list(weights), list(weights.values()), k=STEPS):
        step()
        run.check_story_and_state()

    run.game.run_upkeep()
    assert not Job.objects.exists()
    assert upkeep_model.requests


class PlaythroughWithCards(Playthrough):
    """Names recur, Marta is told secrets of them, and the narrator is made to forget."""

    NAMES = ("Tobin", "Quenby", "Saltmere")

    def __init__(self, game, upkeep_model, seed):
        super().__init__(game, upkeep_model, seed)
        self.secrets, self.forgotten = set(), set()
        self.cards_seen = 0
        upkeep_model.default = self.read

    def read(self, prompt):
        if next(self.late) % 5 == 4:
            in_thread(self.rng.choice([self.edit, self.undo]))
        return claim_deeds(prompt)

    def write_reply(self):
        return f"{self.rng.choice(self.NAMES)} hides {next(self.markers)}."

    def confide(self):
        self.secrets.add(secret := next(self.markers))
        self.game.chat("marta", f"{self.rng.choice(self.NAMES)} hides {secret}.", player_id=None)

    def forget(self):
        if deeds := [each for each in self.game.memories() if "hides" in each["text"]]:
            self.game.forget(deed := self.rng.choice(deeds))
            self.forgotten.update(MARKER.findall(deed["text"]))

    def check_prompt(self, reply):
        on_path = set(MARKER.findall(repr(self.path)))
        assert set(MARKER.findall(self.game.prompt)) <= on_path - self.forgotten

    def replay_cards(self, npc):
        """Return the cards that the mind's remaining memories make, oldest first."""
        memories = sorted(self.game.memories(npc), key=lambda each: each["turn"])
        deeds = {
            name: [each["text"] for each in memories if each["text"].startswith(f"{name} hides")]
            for name in self.NAMES
        }
        return {name: lines for name, lines in deeds.items() if len(lines) >= RECURRING_TURNS}

    def check_nothing_is_stale(self):
        on_path = set(MARKER.findall(repr(self.path)))
        assert set(MARKER.findall(repr(read_cards(self.game)))) <= on_path - self.forgotten

    def check_cards(self):
        self.game.run_upkeep()
        for npc in (None, "marta"):
            replayed = self.replay_cards(npc)
            newest = {name: lines[-CARD_LINES:] for name, lines in replayed.items()}
            assert read_cards(self.game, npc) == newest
            self.cards_seen += len(newest)
        for_others = read_cards(self.game, "marta", player_id="bo")
        assert not self.secrets.intersection(MARKER.findall(repr(for_others)))


@pytest.mark.parametrize("seed", range(2))
def test_kept_cards_are_always_what_a_replay_would_make(game, upkeep_model, settings, seed):
    settings.NOTEBOOK_SORT_MESSAGES = 1
    game.add_npc("marta")
    run = PlaythroughWithCards(game, upkeep_model, seed)
    weights = {
        run.act: 18,
        run.confide: 3,
        run.undo: 3,
        run.redo: 4,
        run.retry: 2,
        run.edit: 2,
        run.forget: 2,
        run.fork: 2,
        run.check_cards: 6,
    }

    for step in run.rng.choices(list(weights), list(weights.values()), k=STEPS // 2):
        step()
        run.check_nothing_is_stale()

    run.check_cards()
    assert run.cards_seen
