"""Logs that are safe to share: they say what failed and where, but hold no data."""
