"""How a character hears a player and writes its reply."""
