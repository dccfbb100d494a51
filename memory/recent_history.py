"""Read a mind's latest memories of a conversation, and phrase them as lines of a prompt."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, ParamSpec

from django.db.models import OuterRef, Q, QuerySet

from inference.prompts import count_line_tokens
from memory.models import Memory, Thread
from prose.posts import spell_out_thoughts
from prose.quoting import quote, quote_name, quote_prose
from turns.models import Turn
from turns.models.log import NARRATOR
from turns.player_text import phrase_action
from turns.prepared import prepared_rows
from turns.provenance import Citation

# One query will do unless turns are shorter than this. Its rows are fetched only as needed.
PAGE_TOKENS_PER_ROW = 10
FETCHED_ROWS = 40
CACHED_LINES = 4_096

P = ParamSpec("P")


class MemoryRow(NamedTuple):
    """The fields of a memory that prompts need. Far quicker to load than a model instance."""

    id: int
    thread_id: int
    turn_id: int | None
    provenance_id: int
    position: int
    mode: str
    speaker: str
    addressee: str
    text: str
    gist: str
    origin: str
    secret: bool
    at: datetime

    @property
    def line(self) -> str:
        if self.origin == Memory.Origin.RUMOR:
            return f"Hearsay from {self.speaker}, which may not be true: {self.text}"
        return phrase_memory(self.mode, self.speaker, self.addressee, self.text)

    @property
    def quoted(self) -> str:
        return self.quote(self.text)

    def quote(self, words: str) -> str:
        """Return its text, or a shortening of that, as it goes into a prompt."""
        if self.origin == Memory.Origin.RUMOR:
            return self._replace(speaker=quote_name(self.speaker), text=quote(words)).line
        return quote_memory(self.mode, self.speaker, self.addressee, words)

    @property
    def is_narration(self) -> bool:
        return self.speaker == NARRATOR and self.mode in (Turn.Mode.OPENING, Turn.Mode.REPLY)

    @property
    def short_line(self) -> str:
        """Its gist, for a summary. That runs its lines together, so only they may have labels."""
        gist = quote(self.gist, colons=False)
        return quote_memory(self.mode, self.speaker, self.addressee, gist).removeprefix("> ")


def read_memories(memories: QuerySet[Memory]) -> list[MemoryRow]:
    return [MemoryRow(*row) for row in memories.values_list(*MemoryRow._fields)]


def prepared_memories(build: Callable[P, QuerySet[Memory]]) -> Callable[P, list[MemoryRow]]:
    """Like `prepared`, for a function whose memories are wanted as `read_memories` gives them."""
    return prepared_rows(MemoryRow, build)


def read_cited(memories: QuerySet[Memory]) -> dict[Citation, MemoryRow]:
    """Return the memories, keyed by a citation of their current revision."""
    rows = memories.values_list("provenance", "provenance__revision", *MemoryRow._fields)
    return {Citation(*row[:2]): MemoryRow(*row[2:]) for row in rows}


def count_positions(thread_id: int) -> int:
    """Return the length of a thread along the active path, erased and forgotten turns included."""
    return next(iter(get_last_position(thread_id)), -1) + 1


def get_last_position(thread_id: int | OuterRef) -> QuerySet[Memory, int]:
    on_path = Memory.objects.filter(thread=thread_id).exclude(turn__active=False)
    return on_path.order_by("-position").values_list("position", flat=True)[:1]


@lru_cache(maxsize=CACHED_LINES)
def phrase_memory(mode: str, speaker: str, addressee: str, text: str) -> str:
    """Return a turn as a line of the story. An action with no speaker is the reader's own."""
    if not text:
        return ""
    if mode in (Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER):
        return f"> {phrase_action(mode, text, speaker=speaker or None, to=addressee)}"
    return text if _has_no_label(mode, speaker) else f"{speaker}: {text}"


@lru_cache(maxsize=CACHED_LINES)
def quote_memory(mode: str, speaker: str, addressee: str, text: str) -> str:
    """The same for a prompt, in which it can't pass for a section or for someone else's line."""
    text = spell_out_thoughts(text)
    if _has_no_label(mode, speaker):
        return quote_prose(text, author=speaker or NARRATOR)
    name = speaker and (quote_name(speaker) or "Someone")
    return phrase_memory(mode, name, quote_name(addressee), quote(text))


def is_narration(mode: str, speaker: str) -> bool:
    """Say whether a turn tells the story, as the narrator or as a player in Story mode."""
    return mode in (Turn.Mode.STORY, Turn.Mode.OPENING) or (
        mode == Turn.Mode.REPLY and speaker == NARRATOR
    )


def is_prose(mode: str, speaker: str) -> bool:
    """Say whether a turn's plain text tells of deeds, and isn't speech."""
    return mode == Turn.Mode.DO or is_narration(mode, speaker)


def _has_no_label(mode: str, speaker: str) -> bool:
    if mode in (Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER):
        return False
    return mode in (Turn.Mode.STORY, Turn.Mode.CONTINUE) or speaker in ("", NARRATOR)


def read_recent(thread: Thread, *, tokens: int, at_least: int = 0) -> Sequence[MemoryRow]:
    """Return, oldest first, enough of the thread's end to fill `tokens`, or all of it.

    It stops at the wordless memory with which the current scene begins, and includes that.
    """
    found: list[MemoryRow] = []
    rows, filled = max(tokens // PAGE_TOKENS_PER_ROW, at_least, 1), 0
    memories = Memory.objects.filter(
        ~Q(text="") | Q(mode=Turn.Mode.SCENE), thread=thread.pk, valid=True
    )
    while True:
        older = memories.filter(position__lt=found[-1].position) if found else memories
        page = older.order_by("-position").values_list(*MemoryRow._fields)[:rows]
        wanted = len(found) + rows
        for memory in map(MemoryRow._make, page.iterator(FETCHED_ROWS)):
            found.append(memory)
            filled += count_line_tokens(memory.line)
            if memory.mode == Turn.Mode.SCENE or (filled > tokens and len(found) >= at_least):
                return found[::-1]
        if len(found) < wanted:
            return found[::-1]
