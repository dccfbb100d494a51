from memory.models.bank import Memory, Mind, Thread
from memory.models.notes import Command, Note, Notebook, SortMark
from memory.models.summaries import Summary
from memory.models.vectors import Bookmark, Embedding

__all__ = [
    "Bookmark",
    "Command",
    "Embedding",
    "Memory",
    "Mind",
    "Note",
    "Notebook",
    "SortMark",
    "Summary",
    "Thread",
]
