from personas.models.characters import Breach, Character, Feeling
from personas.models.personas import Link, Persona

__all__ = ["Breach", "Character", "Feeling", "Link", "Persona"]
