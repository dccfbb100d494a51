from personas.models.characters import Breach, Character, Feeling
from personas.models.gossip import Grapevine, Rumor
from personas.models.growth import Growth
from personas.models.personas import Link, Persona

__all__ = ["Breach", "Character", "Feeling", "Grapevine", "Growth", "Link", "Persona", "Rumor"]
