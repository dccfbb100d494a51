"""Triggers: rules that change the game when a character comes to believe something."""
