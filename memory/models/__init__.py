from memory.models.bank import Memory, Mind, Summary, Thread
from memory.models.mentions import Mention
from memory.models.notes import ClaimKind, Command, Note, Notebook, SortMark
from memory.models.vectors import Bookmark, Embedding

__all__ = [
    "Bookmark",
    "ClaimKind",
    "Command",
    "Embedding",
    "Memory",
    "Mention",
    "Mind",
    "Note",
    "Notebook",
    "SortMark",
    "Summary",
    "Thread",
]
