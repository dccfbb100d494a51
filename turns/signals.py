"""Signals of changes to the turn log. Both are sent inside the transaction."""

from django.dispatch import Signal

# Stored turns joined or left the active path, or were rewritten. Arguments: conversation, turns.
path_changed = Signal()

# Derived rows started or stopped counting. Argument: provenance_ids.
standing_changed = Signal()
