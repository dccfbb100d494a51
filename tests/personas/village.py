"""Script what the upkeep model reads in a turn, and look at what characters believe and feel."""

import json
import re
from urllib.parse import urlencode

from memory import upkeep
from turns.models import Job

THEFT = {"text": "Ode took the chalice.", "about": "Ode", "doer": "Ode", "repute": -1}
ALIBI = {"text": "Ode did not take the chalice.", "about": "Ode", "denies": THEFT["text"]}
STABBING = {"text": "ana stabbed Marta.", "doer": "ana", "repute": -1, "trust": {"Marta": -2}}
READINGS = {
    "Ode took the chalice": THEFT,
    "Ode did not take the chalice": ALIBI,
    "Ode slips the chalice into his coat": THEFT,
    "stab Marta": STABBING,
    "I never stabbed": {"text": "ana never stabbed Marta.", "denies": STABBING["text"]},
    "mend the roof": {"text": "ana mended the roof.", "doer": "ana", "repute": 1, "talk": 1},
    "I live in Oakford": {"text": "ana lives in Oakford.", "kind": "fact", "topic": "home"},
    "I moved to Saltmere": {"text": "ana moved to Saltmere.", "kind": "fact", "topic": "home"},
}


def read_turns(prompt):
    """Answer as an upkeep model that knows only the phrases in `READINGS`."""
    turns = re.findall(r"(?m)^(\d+)\. (.*)", prompt.partition("\nTurns:\n")[2])
    claims = [
        {"turn": int(number), "quote": phrase, "kind": "event", "about": "ana", "talk": 3} | claim
        for number, line in turns
        for phrase, claim in READINGS.items()
        if phrase in line
    ]
    return json.dumps({"claims": claims})


def settle(game):
    """Run upkeep, without waiting for the lull after which a short stretch is read."""
    game.run_upkeep()
    Job.objects.filter(kind=upkeep.READ_REST).update(periodic=False)
    game.run_upkeep()


def tell(game, npc, text, **more):
    answer = game.chat(npc, text, **more)
    settle(game)
    return answer


def list_beliefs(game, npc, **query):
    query |= {"adventure": game.id, "npc": npc}
    return game.caller.list(f"/api/v1/beliefs/?{urlencode(query)}")


def get_stances(game, npc, **query):
    return [belief["stance"] for belief in list_beliefs(game, npc, **query)]


def get_feeling(game, npc, player_id="ana"):
    return game.caller.ask("GET", f"{game.url}npcs/{npc}?player_id={player_id}")


def get_trust(game, npc, player_id="ana"):
    return get_feeling(game, npc, player_id)["trust"]


def set_trust(game, npc, trust, player_id="ana"):
    game.caller.ask("PATCH", f"{game.url}npcs/{npc}?player_id={player_id}", {"trust": trust})
