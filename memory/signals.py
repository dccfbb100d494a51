from django.dispatch import Signal

# Minds witnessed turns, or came to know something else. Sent inside the transaction, and again
# when the words change. Arguments: adventure_id, memories, wake: whether to wake a worker now,
# and watch_list: that of the adventure's world.
memories_formed = Signal()

# A stretch of turns was read. Sent inside the transaction. Arguments: adventure_id, and notes: the
# new claims of every witness, each with its `memory`.
claims_filed = Signal()
