from adventures.cards.models import Card
from adventures.moderation.models import AuditEntry
from adventures.saves.models import Adventure
from adventures.state.models import Rulebook, Step
from adventures.worlds.models import World

__all__ = ["Adventure", "AuditEntry", "Card", "Rulebook", "Step", "World"]
