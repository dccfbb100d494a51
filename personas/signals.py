from django.dispatch import Signal

# Characters were created in an adventure. Sent inside the transaction. Argument: characters.
characters_born = Signal()

# A character's place changed. Sent inside the transaction. Argument: character.
character_moved = Signal()
