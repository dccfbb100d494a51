from personas.models.characters import Breach, Character, Feeling
from personas.models.gossip import Grapevine, Rumor
from personas.models.growth import Growth
from personas.models.personas import Link, Persona
from personas.models.portraits import Portrait
from personas.models.profiles import Profile

__all__ = [
    "Breach",
    "Character",
    "Feeling",
    "Grapevine",
    "Growth",
    "Link",
    "Persona",
    "Portrait",
    "Profile",
    "Rumor",
]
