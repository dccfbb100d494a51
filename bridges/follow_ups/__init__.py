"""Let a character write first in a private chat, to ask after what the player had coming."""
