"""Logs that can be shared: they say what failed and where, and never with what data."""
