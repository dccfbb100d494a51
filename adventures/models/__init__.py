from adventures.models.adventures import Adventure
from adventures.models.backdrops import Backdrop
from adventures.models.cards import Card
from adventures.models.guests import Guest, GuestLink
from adventures.models.imports import Batch, Remainder
from adventures.models.kept_cards import NameChoice
from adventures.models.moderation import AuditEntry, Report, WatchList
from adventures.models.saves import LoadEvent, NamedGame, SaveSlot
from adventures.models.script_runs import ScriptRun
from adventures.models.scripts import Script, ScriptVersion
from adventures.models.state import Rulebook, Step
from adventures.models.triggers import Firing, Trigger, TriggerEvent
from adventures.models.worlds import World

__all__ = [
    "Adventure",
    "AuditEntry",
    "Backdrop",
    "Batch",
    "Card",
    "Firing",
    "Guest",
    "GuestLink",
    "LoadEvent",
    "NameChoice",
    "NamedGame",
    "Remainder",
    "Report",
    "Rulebook",
    "SaveSlot",
    "Script",
    "ScriptRun",
    "ScriptVersion",
    "Step",
    "Trigger",
    "TriggerEvent",
    "WatchList",
    "World",
]
