"""Permanently erasing a player from an adventure."""
