"""A plain admin, in which creators write their own worlds, cards and personas."""

from adventures.admin import logs, personas, worlds

__all__ = ["logs", "personas", "worlds"]
