"""Hearsay's own format: a world, or an adventure with its world and its minds."""
