from adventures.cards.models import Card
from adventures.saves.models import Adventure
from adventures.state.models import Rulebook, Step
from adventures.worlds.models import World

__all__ = ["Adventure", "Card", "Rulebook", "Step", "World"]
