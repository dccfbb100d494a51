"""An upkeep model that reads turns as a test tells it to."""

import json
import re

from memory.claims import by_model

_EARLIER = re.compile(r"(?m)^(E\d+)\. (.+)$")


def list_turns(prompt):
    """Return the number of each turn in a request for claims, and its line less the speaker."""
    lines = re.findall(r"(?m)^(\d+)\. (.+)$", prompt.partition("\nTurns:\n")[2])
    return [(int(n), re.split(r': |"', line, maxsplit=1)[-1]) for n, line in lines]


class Reader:
    """Answers with each of its claims whose quote it is shown, as the claim of that turn."""

    def __init__(self, model):
        self.model, self.claims = model, []
        model.default = self.answer

    def finds(self, quote, text, kind="event", **more):
        """`replaces` is a word of the earlier claim. With `if_shown`, it needs that word too."""
        self.claims.append({"quote": quote, "text": text, "kind": kind} | more)

    def answer(self, prompt):
        if by_model.INSTRUCTIONS not in prompt:
            return "Nothing much."
        material = prompt.partition(by_model.INSTRUCTIONS)[2]
        earlier = _EARLIER.findall(material)
        claims = [
            {"turn": number} | claim | {"replaces": _find_label(claim.get("replaces"), earlier)}
            for number, words in list_turns(material)
            for claim in self.claims
            if claim["quote"] in words and claim.get("if_shown", "") in material
        ]
        return json.dumps({"claims": claims})

    @property
    def readings(self):
        """What it was shown each time that it was asked for claims."""
        parts = (prompt.partition(by_model.INSTRUCTIONS) for prompt in self.model.prompts)
        return [material for _, asked, material in parts if asked]


def _find_label(word, earlier):
    return next((label for label, text in earlier if word and word in text), None)
