from django.dispatch import Signal

# Characters were created in an adventure. Sent inside the transaction. Argument: characters.
characters_born = Signal()

# A character's place changed. Sent inside the transaction. Argument: character.
character_moved = Signal()

# Characters came to hold claims, or changed their stance on some: by seeing, being told, a rumor,
# a line of gossip, a shift of trust, undo, redo or forgetting. Sent inside the transaction.
# Arguments: adventure_id, and read: call it for the `Belief`s as they stand now, which costs a few
# queries. A belief may come more than once, and after an undo may come unchanged. Keep to its
# `audience`, and cite its `citations`.
beliefs_changed = Signal()
