"""A client for Hearsay, whose characters remember."""

from hearsay_client.clients import AsyncHearsay, Hearsay
from hearsay_client.connections import AsyncConnection, Connection
from hearsay_client.errors import (
    AuthError,
    ConflictError,
    HearsayError,
    InvalidError,
    NotFoundError,
    RateLimitError,
    ServerError,
    UnreachableError,
)
from hearsay_client.game import Adventure, Game
from hearsay_client.npc import Npc
from hearsay_client.values import (
    Action,
    AllowedAction,
    Draft,
    Event,
    Memory,
    NpcStatus,
    Observation,
    Reply,
    Save,
    State,
    Tick,
)

__all__ = [
    "Action",
    "Adventure",
    "AllowedAction",
    "AsyncConnection",
    "AsyncHearsay",
    "AuthError",
    "ConflictError",
    "Connection",
    "Draft",
    "Event",
    "Game",
    "Hearsay",
    "HearsayError",
    "InvalidError",
    "Memory",
    "NotFoundError",
    "Npc",
    "NpcStatus",
    "Observation",
    "RateLimitError",
    "Reply",
    "Save",
    "ServerError",
    "State",
    "Tick",
    "UnreachableError",
]
