from django.dispatch import Signal

# Minds witnessed turns, or came to know something else. Sent inside the transaction, and again
# when the words change. Arguments: adventure_id, memories, wake: whether to wake a worker now,
# and watch_list: that of the adventure's world.
memories_formed = Signal()
