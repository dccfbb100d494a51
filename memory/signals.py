from django.dispatch import Signal

# Minds witnessed turns, or came to know something else. Sent inside the transaction, and again
# when the words change. Arguments: adventure_id, memories, wake: whether to wake a worker now,
# and watch_list: that of the adventure's world.
memories_formed = Signal()

# A stretch of turns was read. Sent inside the transaction. Arguments: adventure_id, and notes: the
# new claims of every witness.
claims_filed = Signal()

# Turns that had lost a claim were read again. Sent inside the transaction. Arguments: adventure_id,
# and notes: the claims that they still had.
claims_kept = Signal()

# A stretch is too short to be worth a model's call yet, and waits for a lull. Argument: stretch.
reading_put_off = Signal()

# A stretch was read. Sent just before `claims_filed`, even with no claims. Arguments:
# adventure_id, memories: those read, deeds: what in them stirs anyone, and by_model.
deeds_read = Signal()
