"""What a person can do to a mind. Each change holds from the very next prompt."""

from memory import bank
from memory.models import Memory, Summary
from memory.summaries.building import COUNTS, retire
from turns import provenance
from turns.errors import Conflict
from turns.texts import require_text
from turns.transactions import atomic_with_retry

SUMMARY_LIMIT = 4_000


@atomic_with_retry
def forget(memory: Memory) -> None:
    """Take a memory out of its mind, with all that derives from it."""
    provenance.set_forgotten([memory.provenance_id], True)


@atomic_with_retry
def restore(memory: Memory) -> None:
    provenance.set_forgotten([memory.provenance_id], False)


@atomic_with_retry
def change_memory(memory: Memory, *, text: str | None = None, pinned: bool | None = None) -> None:
    """Correct what one mind remembers, or pin it. The story on the page stays as it is."""
    rows = Memory.objects.filter(pk=memory.pk)
    if text is not None and text != memory.text:
        bank.reword_memories(memory.mind.adventure_id, rows, require_text("text", text))
    if pinned is not None:
        bank.change_memories(rows, pinned=pinned)


@atomic_with_retry
def change_summary(
    summary: Summary, *, text: str | None = None, pinned: bool | None = None
) -> None:
    """Correct a summary, which also pins it, or pin it. What was built on it is rebuilt."""
    # Locked, so that upkeep doesn't replace the summary under the correction.
    counting = Summary.objects.filter(COUNTS, pk=summary.pk).select_related("provenance")
    current = counting.select_for_update(of=["provenance"]).first()
    if current is None:
        raise Conflict("The turns behind this summary have changed. Correct the new one instead.")
    if text is not None and text != current.text:
        current.text = require_text("text", text, limit=SUMMARY_LIMIT)
        current.pinned = True
        provenance.revise([current.provenance_id])
    elif pinned is not None:
        current.pinned = pinned
    current.save(update_fields=["text", "pinned"])


@atomic_with_retry
def discard_summary(summary: Summary) -> None:
    """Throw a summary away, pinned or not. Upkeep writes another from its sources."""
    rows = Summary.objects.filter(pk=summary.pk)
    rows.update(pinned=False)
    retire(rows)
