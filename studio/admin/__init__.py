"""The admin's model pages. Importing each module registers its pages."""

from studio.admin import (
    bridges,
    cards,
    imports,
    invitations,
    persona_logs,
    personas,
    reports,
    tokens,
    triggers,
    users,
    watch_lists,
    worlds,
)

__all__ = [
    "bridges",
    "cards",
    "imports",
    "invitations",
    "persona_logs",
    "personas",
    "reports",
    "tokens",
    "triggers",
    "users",
    "watch_lists",
    "worlds",
]
