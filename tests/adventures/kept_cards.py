"""Reading an adventure's kept cards, and an upkeep model that gives it claims to keep."""

import json
import re
from urllib.parse import urlencode


def claim_deeds(prompt):
    """Answer a reading with a claim for each "Name hides something." in its turns."""
    turns = re.findall(r"(?m)^(\d+)\. .*?((\w+) hides \w+\.)", prompt)
    claims = [
        {"turn": int(number), "quote": text, "text": text, "kind": "event", "about": name}
        for number, text, name in turns
    ]
    return json.dumps({"claims": claims})


def locate(game, npc=None, key="", **query):
    query |= {"npc": npc} if npc else {}
    return f"{game.resource}kept-cards/{key and key + '/'}?{urlencode(query)}"


def list_cards(game, npc=None, **query):
    return {card["title"]: card for card in game.caller.list(locate(game, npc, **query))}


def read_cards(game, npc=None, **query):
    cards = list_cards(game, npc, **query).items()
    return {title: [line["text"] for line in card["lines"]] for title, card in cards}
