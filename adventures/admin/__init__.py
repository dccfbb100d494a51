"""The creator's studio and the moderator's desk."""

from adventures.admin import cards, imports, invitations, logs, people, personas, reports, worlds

__all__ = ["cards", "imports", "invitations", "logs", "people", "personas", "reports", "worlds"]
