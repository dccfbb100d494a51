from memory.models.bank import Memory, Mind, Thread
from memory.models.summaries import Summary

__all__ = ["Memory", "Mind", "Summary", "Thread"]
