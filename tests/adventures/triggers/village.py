"""A village in which a stolen chalice may become known, and ways to look at what came of it."""

QUEST = "Keep the secret"
NEWS = "I stole the chalice from the chapel."
STATE = {
    "location": "the inn",
    "quests": {QUEST: "active"},
    "stats": {"crowns": 5},
    "fields": {"alarm": {"value": False, "shared": True}, "wanted": False},
}
CAUGHT = {"quests": {QUEST: "failed"}, "fields": {"alarm": True, "wanted": True}}
# What `read_outcome` and `list_fired` give.
UNTOUCHED = ("active", False, False, 5)
FAILED = ("failed", True, True, 3)
FIRED, UNDONE = ("trigger", "caught"), ("trigger_undone", "caught")


def tell(game, text=NEWS, npc="marta", mode="whisper", **more):
    reply = game.act(mode, text, to=npc, reply="Hm.", **more)
    game.run_upkeep()
    return reply


def confide(game, player_id, text=NEWS, npc="marta", **more):
    reply = game.chat(npc, text, reply="Hm.", player_id=player_id, **more)
    game.run_upkeep()
    return reply


def read_outcome(game, **query):
    state = game.read_state(**query)
    return state["quests"][QUEST], *state["fields"].values(), state["stats"]["crowns"]


def list_fired(game, **query):
    events = game.read_events(**query)["events"]
    return [(each["type"], each["slug"]) for each in events if "slug" in each]


def list_shown(game):
    return [firing["slug"] for turn in game.turns for firing in turn["triggers"]]
