"""Signals of moderation. They are sent inside the transaction."""

from django.dispatch import Signal

# An erased player's row is about to be deleted, with their aliases. Argument: player.
erasing_player = Signal()
