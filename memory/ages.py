"""Say how long ago a memory was made, on the real calendar or on story time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.models import Thread
from prose.durations import describe_day, describe_turns
from turns.audience import EVERYONE
from turns.models import Conversation
from turns.time_zones import convert_time

# What is newer than this needs no age beside it.
FRESH_TURNS = 10


@dataclass(frozen=True)
class Ages:
    # In the player's time zone. None on story time.
    now: datetime | None
    # As read for a prompt, and those of them that are in the conversation at hand.
    threads: Sequence[Thread]
    here: Sequence[Thread]

    def describe(self, at: datetime, thread_id: int, position: int) -> str:
        """Return the likes of "3 days ago" or "about 40 turns ago", or "" if nothing tells."""
        if self.now:
            return describe_day(convert_time(at, self.now.tzinfo).date(), self.now.date())
        turns = self._count_turns(thread_id, position)
        return "" if turns is None else f"{describe_turns(turns)} ago"

    def mark(self, text: str, at: datetime, thread_id: int, position: int) -> str:
        """Return a line with its age after it, unless it is fresh."""
        if self.now:
            is_fresh = convert_time(at, self.now.tzinfo).date() == self.now.date()
        else:
            is_fresh = (self._count_turns(thread_id, position) or 0) < FRESH_TURNS
        return text if is_fresh else f"{text} (learned {self.describe(at, thread_id, position)})"

    def _count_turns(self, thread_id: int, position: int) -> int | None:
        """The turns of another chat, or of whispers alone, say nothing of the time since."""
        for thread in self.threads:
            if thread.pk == thread_id and thread.conversation:
                in_story = thread.conversation.kind == Conversation.Kind.STORY
                if thread.audience == EVERYONE if in_story else thread in self.here:
                    return thread.length - position
        return None
