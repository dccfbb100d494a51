"""A plain admin, in which creators write their own worlds, cards and personas."""

from adventures.admin import invitations, logs, people, personas, reports, worlds

__all__ = ["invitations", "logs", "people", "personas", "reports", "worlds"]
