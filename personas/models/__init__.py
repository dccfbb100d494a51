from personas.models.characters import Breach, Character, Feeling
from personas.models.executive import Attention, Executive, Goal, Talk, Thought
from personas.models.gossip import Grapevine, Rumor
from personas.models.groups import GroupChat
from personas.models.growth import Growth
from personas.models.personas import Link, Persona
from personas.models.portraits import Portrait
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
    "Talk",
    "Thought",
]
