from memory.models.bank import Memory, Mind, Thread
from memory.models.summaries import Summary
from memory.models.vectors import Bookmark, Embedding

__all__ = ["Bookmark", "Embedding", "Memory", "Mind", "Summary", "Thread"]
