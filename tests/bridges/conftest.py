from tests.bridges.in_memory import bot, unstarted_bot

__all__ = ["bot", "unstarted_bot"]
