"""An upkeep model that puts what it is given in other words, as a real one does."""

import re

from memory.notebooks import extraction, player_facts
from memory.summaries import text as summaries
from personas.gossip import retelling

_TURN = re.compile(r"(?m)^(\d+)\. (?:\[(player|you)\] )?(.+)$")


def reorder(text):
    """Keep every word, and no run of them."""
    return " ".join(reversed(re.findall(r"[\w'/<>=()-]+", text)))


def paraphrase(prompt):
    turns = _TURN.findall(prompt)
    if retelling.RULES in prompt:
        account = prompt.partition(retelling.RULES)[2].replace("Word is", "")
        return f"Word is {reorder(account)}."
    if summaries.SCENE_INSTRUCTIONS in prompt:
        gists = [f"{number}. It seems {reorder(text)}." for number, _, text in turns]
        return "\n".join([*gists, f"SUMMARY: In short {reorder(turns[0][2])}."])
    if summaries.ROLL_UP_INSTRUCTIONS in prompt:
        return f"All told {reorder(prompt.partition(summaries.ROLL_UP_INSTRUCTIONS)[2])}."
    if extraction.INSTRUCTIONS in prompt:
        lines = [f"EXPERIENCE {number} (4): It seems {reorder(text)}." for number, _, text in turns]
        return "\n".join([*lines, f"RECENT: Talk of {reorder(turns[-1][2])}."])
    if player_facts.INSTRUCTIONS in prompt:
        return "SELF: You find them good company."
    return "You have grown a little warier."
