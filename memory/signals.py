from django.dispatch import Signal

# Minds witnessed turns, or came to know something else. Sent inside the transaction, and again
# when the words change. Arguments: adventure_id, memories, and wake: whether to wake a worker now.
memories_formed = Signal()
