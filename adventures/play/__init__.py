"""One turn, from action to reply, and taking it back. Start with `turn.py`."""
