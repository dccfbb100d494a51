"""Worlds, adventures, story cards, game state, sharing and play."""

import old_names  # noqa: F401
