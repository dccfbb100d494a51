"""Personas and their characters: dialogue, feelings, gossip and unprompted behaviour."""

import old_names  # noqa: F401
