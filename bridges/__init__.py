"""Characters in chat services, such as Telegram. Read `interface.py` first."""
