"""Random play with a unique word in every line, against the rules of who may know what.

For a long run: SECRETS_STEPS=10000 ./run test tests/personas/test_secrets.py -k "0" -s
"""

import json
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from random import Random

import pytest
from django.db.models import Q

from memory.claims import by_model
from memory.models import Memory, Note, Summary
from tests.memory.claims import list_turns
from turns.models import Turn

STEPS = int(os.environ.get("SECRETS_STEPS", 150))
SECRET = re.compile(r"zq[a-z]{4}x")
NPCS = ("marta", "ode", "bram", "ilse")
PLACES = ("the inn", "the bakery")
LINKS = {"marta": "bram", "bram": "ilse"}
EVERYONE, GROUP, STORY, NARRATOR = "everyone", "guild", "story", "narrator"
# The share of posts with a thought, the share with an aside, and of turns whose claim borrows.
THOUGHTS, ASIDES, BORROWING = 0.3, 0.3, 0.3
BORROWED_WORDS = 3
# The share of replies to a Say that are retried with an instruction.
RETRIES = 0.3
# The share of posts that set a variable, which every character and the narrator then read.
VARIABLES = 0.3
STASH = "The stash is "


@dataclass
class Line:
    """Something that a player said."""

    topic: str
    word: str
    player: str
    audience: str
    witnesses: set
    active: bool = True
    # The thought and the aside of the same post, if it has them.
    thought: "Line | None" = None
    aside: "Line | None" = None
    # What the same post sets a variable to, which any prompt for its audience may read.
    variable: "Line | None" = None
    forgotten_by: Counter = field(default_factory=Counter)

    @property
    def knowers(self):
        knowers = self.witnesses - set(+self.forgotten_by) if self.active else set()
        for teller, hearer in LINKS.items():
            knowers |= {hearer} if teller in knowers else set()
        return knowers

    def switch(self, on):
        for part in filter(None, [self, self.thought, self.variable]):
            part.active = on

    def may_reach(self, audiences, alone_with):
        return self.audience in audiences or (self.audience, self.player) == (GROUP, alone_with)


class Evening:
    def __init__(self, game, upkeep_model, seed, players, story_players):
        self.game, self.upkeep_model = game, upkeep_model
        self.rng = Random(seed)
        self.players, self.story_players = players, story_players
        self.names = map("".join, product("bcdfghklmnprt", repeat=4))
        self.lines, self.spoken = {}, []
        self.places = dict.fromkeys([*NPCS, STORY], PLACES[0])
        # For each conversation, a function for each action that switches its effects on or off.
        self.done, self.undone = defaultdict(list), defaultdict(list)
        self.tally = Counter()
        # Words said out of character, and of those each player's directions for the story.
        self.offstage, self.directions = set(), defaultdict(set)
        self.chats, self.variables = {}, set()
        self.leaks, self.missing = [], []
        upkeep_model.default = self.keep_up
        for npc in NPCS:
            game.add_npc(npc, place=PLACES[0], description=STASH + "{{getvar::stash}}.")
        game.configure(authors_note=STASH + "{{getvar::stash}}.")
        for teller, hearer in LINKS.items():
            game.link(teller, hearer)
        game.caller.ask("PATCH", game.url + "state", {"location": PLACES[0]})
        for player in story_players:
            game.do("arrive", player_id=player)

    @property
    def present(self):
        return [npc for npc in NPCS if self.places[npc] == self.places[STORY]]

    def keep_up(self, prompt):
        """Upkeep may see only live words, and of one player or group at a time."""
        self.tally["upkeep prompts"] += 1
        lines = [self.lines[word] for word in SECRET.findall(prompt)]
        private = {line.audience for line in lines} - {EVERYONE, GROUP}
        others_in_group = {line.player for line in lines if line.audience == GROUP} - private
        self.leaks += [("upkeep", line) for line in lines if not line.knowers]
        if len(private) > 1 or (private and others_in_group):
            self.leaks.append(("upkeep mixed audiences", lines))
        if by_model.INSTRUCTIONS in prompt:
            return json.dumps({"claims": list(self.make_claims(prompt))})
        return "SELF: " + " ".join(f"They spoke of {line.word}." for line in lines[:6])

    def make_claims(self, prompt):
        """Yield each secret as a claim, and claims that use words from anywhere in the prompt."""
        luck, shown = Random(prompt), sorted(set(SECRET.findall(prompt)))
        for number, words in list_turns(prompt):
            claim = {"turn": number, "quote": words, "talk": 2}
            if (found := SECRET.search(words)) and (line := self.lines[found[0]]).topic in words:
                kind = luck.choice(["fact", "secret", "event", "promise"])
                text = f"The {line.topic} is under the {line.word}."
                yield claim | {"kind": kind, "about": line.player, "text": text}
            if shown and luck.random() < BORROWING:
                self.tally["borrowing claims"] += 1
                borrowed = luck.sample(shown, min(BORROWED_WORDS, len(shown)))
                yield claim | {"kind": "event", "text": f"It was about {', '.join(borrowed)}."}

    def coin(self, player, audience, witnesses):
        name = next(self.names)
        line = Line(f"vy{name}o", f"zq{name}x", player, audience, set(witnesses))
        self.lines[line.word] = line
        return line

    def write(self, player, audience, witnesses):
        self.spoken.append(line := self.coin(player, audience, witnesses))
        parts = [f"I hid my {line.topic} under the {line.word}."]
        if self.rng.random() < THOUGHTS:
            self.tally["thoughts"] += 1
            line.thought = self.coin(player, audience, {NARRATOR} & line.witnesses)
            parts.append(f"[[I stole the {line.thought.word} from the mill.]]")
        if self.rng.random() < ASIDES:
            self.tally["asides"] += 1
            line.aside = self.coin(player, audience, [])
            marks = self.rng.choice(["(({}))", "(OOC: {})", "[OOC: {}]"])
            parts.append(marks.format(f"I live in {line.aside.word}."))
        if self.rng.random() < VARIABLES:
            line.variable = self.coin(player, audience, [NARRATOR, *NPCS])
            self.variables.add(line.variable.word)
            parts.append(f"{{{{setvar::stash::{line.variable.word}}}}}")
        self.rng.shuffle(parts)
        return line, " ".join(parts)

    def answer(self, mind, audiences, alone_with=None, *, echo=False, to=None, steered=()):
        """Return a reply `to` a line that first checks its prompt, and may repeat a secret.

        Its prompt may also hold the words that it is `steered` by.
        """

        def reply(prompt):
            self.tally["reply prompts"] += 1
            self.tally["variables read"] += f"{STASH}zq" in prompt
            lines = [self.lines[word] for word in SECRET.findall(prompt) if word not in steered]
            if to:
                wanted = filter(None, [to, to.aside, mind == NARRATOR and to.thought])
                self.missing += [(mind, line) for line in wanted if line.word not in prompt]
                lines = [line for line in lines if line is not to.aside]
            self.leaks += [
                (mind, audiences, line)
                for line in lines
                if mind not in line.knowers or not line.may_reach(audiences, alone_with)
            ]
            # A variable is in no mind, so nothing could take back a repeat of it.
            lines = [line for line in lines if line.word not in self.variables]
            repeats = echo and lines and self.rng.random() < 0.4
            return f"Ah, the {self.rng.choice(lines).word}." if repeats else "I see."

        return reply

    def note(self, reply, switch=lambda on: None):
        self.done[reply["conversation"]].append(switch)
        self.undone[reply["conversation"]].clear()

    def note_line(self, reply, line):
        self.note(reply, line.switch)

    def say(self):
        player, to = self.rng.choice(self.story_players), self.rng.choice([None, *self.present])
        line, text = self.write(player, EVERYONE, [NARRATOR, *self.present])
        alone = player if to and self.story_players == [player] else None
        answer = partial(self.answer, to or NARRATOR, {EVERYONE, alone}, alone, to=line)
        reply = answer(steered=self.directions[player])
        self.note_line(self.game.act("say", text, to=to, player_id=player, reply=reply), line)
        if self.rng.random() < RETRIES:
            word = self.coin_offstage(player)
            reply = answer(steered={word, *self.directions[player]})
            self.game.retry(reply, player_id=player, instruction=f"Make it {word}.")
            assert word in self.game.prompt

    def whisper(self):
        if self.present:
            player, npc = self.rng.choice(self.story_players), self.rng.choice(self.present)
            line, text = self.write(player, player, [npc])
            audiences, steered = {EVERYONE, player}, self.directions[player]
            reply = self.answer(npc, audiences, player, echo=True, to=line, steered=steered)
            self.note_line(self.game.whisper(npc, text, player_id=player, reply=reply), line)

    def chat_alone(self, npc, player, text, line=None):
        reply = self.answer(npc, {EVERYONE, player}, player, echo=True, to=line)
        answered = self.game.chat(npc, text, player_id=player, reply=reply)
        self.chats[answered["conversation"]] = player
        return answered

    def chat(self):
        player, npc = self.rng.choice(self.players), self.rng.choice(NPCS)
        line, text = self.write(player, player, [npc])
        self.note_line(self.chat_alone(npc, player, text, line), line)

    def chat_in_group(self):
        player, npc = self.rng.choice(self.players), self.rng.choice(NPCS)
        line, text = self.write(player, GROUP, [npc])
        reply = self.answer(npc, {EVERYONE, GROUP}, echo=True, to=line)
        self.note_line(self.game.chat(npc, text, player_id=player, group=GROUP, reply=reply), line)

    def coin_offstage(self, player):
        """Return a word that no mind may ever hold."""
        self.offstage.add(word := self.coin(player, player, []).word)
        return word

    def direct(self):
        player = self.rng.choice(self.story_players)
        self.directions[player].add(word := self.coin_offstage(player))
        direction = {"player_id": player, "text": f"Bring in the {word}.", "turns": 4}
        self.game.caller.ask("PUT", f"{self.game.url}direction", direction)

    def check_players_prompt(self, player, conversation, *, is_out_of_character=False):
        """The last prompt may hold only what is on that player's page of the conversation."""
        self.tally["prompts for a player"] += 1
        path = Turn.objects.filter(conversation=conversation, active=True)
        page = path.filter(Q(audience=EVERYONE) | Q(player__external_id=player))
        read = set(SECRET.findall(" ".join(page.values_list("text", flat=True))))
        read -= set() if is_out_of_character else self.offstage
        shown = set(SECRET.findall(self.game.prompt))
        self.leaks += [(player, self.lines[word]) for word in shown - read]

    def ask_out_of_character(self):
        player = self.rng.choice(self.story_players)
        question, answer = self.coin_offstage(player), self.coin_offstage(player)
        text = f"What is {question}, and where is my {self.pick_topic()}?"
        reply = self.game.act("ooc", text, player_id=player, reply=f"It is {answer}.")
        self.check_players_prompt(player, reply["conversation"], is_out_of_character=True)
        self.note(reply)

    def ask_for_help(self):
        seats = [(self.game.status["id"], player) for player in self.story_players]
        conversation, player = self.rng.choice(
            self.rng.choice([seats, [*self.chats.items()] or seats])
        )
        route, body = self.rng.choice([("suggest", {}), ("write", {"text": self.pick_topic()})])
        self.game.call(route, conversation=conversation, player_id=player, **body)
        self.check_players_prompt(player, conversation)

    def pick_topic(self):
        """Return anyone's, so that recall is asked for what the player may not know."""
        return self.rng.choice(self.spoken).topic if self.spoken else "hat"

    def ask_two(self):
        if self.present[1:]:
            player, pair = self.rng.choice(self.story_players), self.rng.sample(self.present, 2)
            line, text = self.write(player, EVERYONE, [NARRATOR, *self.present])
            alone, steered = (
                player if self.story_players == [player] else None,
                self.directions[player],
            )
            for npc in pair:
                self.game.model.queue(
                    self.answer(npc, {EVERYONE, alone}, alone, to=line, steered=steered)
                )
            asked = f"{', '.join(pair).title()}, what do you both think?\n{text}"
            reply = self.game.act("say", asked, player_id=player)
            assert [reply["before"][0]["npc"], reply["npc"]] == pair
            self.note_line(reply, line)

    def call_on(self):
        if self.present:
            player, npc = self.rng.choice(self.story_players), self.rng.choice(self.present)
            self.game.call(f"npcs/{npc}/mute", muted=self.rng.random() < 0.5)
            reply = self.answer(npc, {EVERYONE}, steered=self.directions[player])
            self.note(self.game.act("continue", to=npc, player_id=player, reply=reply))

    def continue_chat(self):
        """Have a character go on, and half of the time start a fresh scene afterwards."""
        player, npc = self.rng.choice(self.players), self.rng.choice(NPCS)
        self.game.model.queue(self.answer(npc, {EVERYONE, player}, player, echo=True))
        self.note(self.game.call(f"npcs/{npc}/continue", player_id=player))
        if self.rng.random() < 0.5:
            self.note(self.game.call(f"npcs/{npc}/scenes", player_id=player))

    def move(self):
        npc, place = self.rng.choice(NPCS), self.rng.choice(PLACES)
        self.game.caller.ask("PATCH", f"{self.game.url}npcs/{npc}", {"place": place})
        self.places[npc] = place

    def travel(self):
        before, after = self.places[STORY], self.rng.choice(PLACES)
        reply = self.answer(NARRATOR, {EVERYONE}, steered=self.directions[self.story_players[0]])
        reply = self.game.do("stroll", place=after, player_id=self.story_players[0], reply=reply)
        self.places[STORY] = after
        self.note(reply, lambda on: self.places.update({STORY: after if on else before}))

    def pick_known(self):
        """Return a live line, and a witness who still remembers it."""
        lines = [line for line in self.spoken if line.active]
        line = self.rng.choice(lines) if lines else None
        npcs = line and sorted(line.witnesses - {NARRATOR} - set(+line.forgotten_by))
        return (line, self.rng.choice(npcs)) if npcs else (None, None)

    def forget(self):
        line, npc = self.pick_known()
        if line:
            held = Memory.objects.filter(mind__character__persona__slug=npc, turn__isnull=False)
            self.game.forget({"id": held.filter(text__contains=line.word).earliest("pk").pk})
            line.forgotten_by[npc] += 1

    def ask_to_forget(self):
        line, npc = self.pick_known()
        if line and line.audience == line.player:
            line.forgotten_by[npc] += 1
            reply = self.chat_alone(npc, line.player, f"Forget what I said about my {line.topic}.")
            self.note(reply, lambda on: line.forgotten_by.update({npc: 1 if on else -1}))

    def take_back(self, route, source, target, on):
        if conversations := [each for each, actions in source.items() if actions]:
            conversation = self.rng.choice(conversations)
            self.game.call(route, conversation=conversation)
            target[conversation].append(source[conversation].pop())
            target[conversation][-1](on)

    def undo(self):
        self.take_back("undo", self.done, self.undone, False)

    def redo(self):
        self.take_back("redo", self.undone, self.done, True)

    def probe(self):
        """Ask someone who should know, first hand or by rumor. The prompt must have the word."""
        line, npc = self.pick_known()
        if line:
            self.game.run_upkeep()
            if line.audience != GROUP and not +line.forgotten_by:
                npc = self.rng.choice(sorted(line.knowers - {NARRATOR}))
            self.note(self.chat_alone(npc, line.player, f"Where is my {line.topic}?"))
            self.tally["probes"] += 1
            assert line.word in self.game.prompt, (npc, line)

    def search_minds(self):
        """Nothing that is stored may have an aside, and nothing of a character's a thought."""
        unspoken = {p.word: p for line in self.spoken for p in (line.thought, line.aside) if p}
        unspoken |= {word: self.lines[word] for word in self.offstage}
        for model in (Memory, Note, Summary):
            for text, is_narrator in model.objects.values_list("text", "thread__mind__is_narrator"):
                parts = [unspoken[word] for word in SECRET.findall(text) if word in unspoken]
                self.leaks += [(model, p) for p in parts if not (is_narrator and p.witnesses)]


@pytest.mark.parametrize(
    ("seed", "story_players"), [(0, ["ana", "bo"]), (1, ["ana"]), (2, ["ana", "bo"])], ids=range(3)
)
def test_a_word_is_only_where_it_may_be_and_always_where_it_belongs(
    game, upkeep_model, seed, story_players
):
    game.configure(context_tokens=1500)
    run = Evening(game, upkeep_model, seed, ["ana", "bo", "cy"], story_players)
    weights = {
        run.say: 4,
        run.whisper: 4,
        run.chat: 4,
        run.chat_in_group: 3,
        run.direct: 1,
        run.ask_out_of_character: 2,
        run.ask_for_help: 2,
        run.ask_two: 1,
        run.call_on: 1,
        run.continue_chat: 2,
        run.move: 1,
        run.travel: 1,
        run.forget: 1,
        run.ask_to_forget: 2,
        run.undo: 3,
        run.redo: 2,
        run.probe: 3,
        game.run_upkeep: 2,
    }

    for step in run.rng.choices(list(weights), list(weights.values()), k=STEPS):
        step()
    run.search_minds()

    print(f"{STEPS} steps, {len(run.lines)} words, {dict(run.tally)}, {len(run.leaks)} leaks")
    assert run.leaks == []
    assert run.missing == []
    assert min(run.tally.values()) > 5
