from personas.models.characters import Breach, Character, Feeling, GroupChat, Growth
from personas.models.executive import Attention, Executive, Goal, Talk, Thought
from personas.models.gossip import Grapevine, Rumor
from personas.models.personas import Link, Persona, Portrait, Sprite
from personas.models.profiles import Profile

__all__ = [
    "Attention",
    "Breach",
    "Character",
    "Executive",
    "Feeling",
    "Goal",
    "Grapevine",
    "GroupChat",
    "Growth",
    "Link",
    "Persona",
    "Portrait",
    "Profile",
    "Rumor",
    "Sprite",
    "Talk",
    "Thought",
]
