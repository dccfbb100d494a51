from adventures.cards.models import Card
from adventures.exchange.chats.models import Remainder
from adventures.exchange.models import Batch
from adventures.moderation.models import AuditEntry
from adventures.moderation.reports.models import Report, WatchList
from adventures.saves.models import Adventure
from adventures.sharing.models import Guest, GuestLink
from adventures.state.models import Rulebook, Step
from adventures.worlds.models import World

__all__ = [
    "Adventure",
    "AuditEntry",
    "Batch",
    "Card",
    "Guest",
    "GuestLink",
    "Remainder",
    "Report",
    "Rulebook",
    "Step",
    "WatchList",
    "World",
]
