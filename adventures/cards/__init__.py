"""Story cards: lore that enters a prompt when one of its keys comes up."""
