from adventures.cards.models import Card
from adventures.saves.models import Adventure
from adventures.worlds.models import World

__all__ = ["Adventure", "Card", "World"]
