"""The creator's studio and the moderator's desk."""

from adventures.admin import (
    cards,
    imports,
    invitations,
    logs,
    people,
    personas,
    reports,
    watch_lists,
    worlds,
)

__all__ = [
    "cards",
    "imports",
    "invitations",
    "logs",
    "people",
    "personas",
    "reports",
    "watch_lists",
    "worlds",
]
