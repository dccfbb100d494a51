"""An upkeep model that puts what it is given in other words, as a real one does."""

import json
import re

from memory.claims import by_model
from memory.classifier.labels import Label, rate_post, tells_something
from memory.notebooks import player_facts
from memory.summaries import text as summaries

_TURN = re.compile(r"(?m)^(\d+)\. (.+?): (.+)$")


def reorder(text):
    """Keep every word, and no run of them."""
    return " ".join(reversed(re.findall(r"[\w'/<>=()-]+", text)))


def paraphrase(prompt):
    if by_model.INSTRUCTIONS in prompt:
        claims = [
            {"turn": int(number), "quote": words, "kind": "event"}
            | ({"kind": "promise"} if rate_post(words, Label.PROMISE) > 0.5 else {})
            | {"text": f"Word is {reorder(f'{speaker} {words}')}."[:400]}
            | {"talk": 2 * tells_something(words)}
            for number, speaker, words in _TURN.findall(prompt.partition("\nTurns:\n")[2])
        ]
        return json.dumps({"claims": claims})
    if summaries.ROLL_UP_INSTRUCTIONS in prompt:
        return f"All told {reorder(prompt.partition(summaries.ROLL_UP_INSTRUCTIONS)[2])}."
    if player_facts.INSTRUCTIONS in prompt:
        return "SELF: You find them good company."
    return "You have grown a little warier."
