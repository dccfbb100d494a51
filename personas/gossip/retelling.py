"""Word a rumor: the claims of a turn that people would talk of."""

from collections.abc import Sequence
from typing import NamedTuple

from memory.classifier.labels import tells_something
from memory.models import Memory, Note
from memory.recent_history import is_narration
from prose.dates import replace_relative_dates
from turns.clock import find_local_time
from turns.models import Turn
from turns.provenance import Citation

# From here on people mention a thing, if only in passing.
WORTH_TELLING = 0.3

_ACCOUNTS: dict[str, str] = {
    Turn.Mode.SAY: "{speaker} said: “{text}”",
    Turn.Mode.REPLY: "{speaker} said: “{text}”",
    Turn.Mode.WHISPER: "{speaker} whispered: “{text}”",
    Turn.Mode.DO: "{speaker} did this: “{text}”",
    Turn.Mode.OBSERVED: "{speaker}: “{text}”",
}


class Account(NamedTuple):
    # Empty if there is nothing to tell.
    text: str
    # The claims that it uses, where they may rest on more than their own turn.
    citations: Sequence[Citation] = ()
    # The topics of the claims that it tells.
    topics: Sequence[str] = ()


def word_rumor(held: Memory) -> Account:
    """Return what a character would pass on of a memory. It reads the same at every hop."""
    if held.turn_id is None:
        topics = [] if held.provenance.is_revised else held.rumor.claims
        return Account(held.text, topics=topics)
    claims = list(held.notes.exclude(kind="").select_related("provenance").order_by("pk"))
    if not claims:
        # Version 0.1.0 started its rumors with no claims.
        is_news = not held.unread and tells_something(held.text)
        return Account(word_plainly(held) if is_news else "")
    news = [c for c in claims if c.provenance.counts and c.newsworthiness >= WORTH_TELLING]
    topics = [claim.topic for claim in news]
    if any(claim.by_model for claim in news) or is_narration(held.mode, held.speaker):
        citations = [Citation(claim.provenance_id, claim.provenance.revision) for claim in news]
        return Account(" ".join(claim.text for claim in news), citations, topics)
    return Account(_quote(held, news) if news else "", topics=topics)


def word_plainly(first_hand: Memory, words: str = "") -> str:
    """Return what was said or done, and by whom: all of it, unless given some `words`."""
    account = _ACCOUNTS.get(first_hand.mode, "{text}") if first_hand.speaker else "{text}"
    return account.format(speaker=first_hand.speaker, text=words or first_hand.text)


def _quote(held: Memory, claims: Sequence[Note]) -> str:
    words = " ".join(claim.words for claim in claims)
    time = find_local_time(held.at, held.provenance.adventure_id, held.player_id)
    return word_plainly(held, replace_relative_dates(words, time) if time else words)
