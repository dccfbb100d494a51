"""Remember or forget exactly one turn, or take back what its post asked for."""

from memory.classifier.labels import list_sentences
from memory.models import Command, Memory
from memory.recent_history import is_prose
from memory.requests import standing
from memory.requests.parsing import keep_telling
from memory.requests.remembering import file_words
from prose.messages import gettext_noop
from turns import events, log
from turns.database import atomic_with_retry
from turns.errors import Conflict
from turns.models import Turn


@atomic_with_retry
def remember_turn(turn: Turn) -> None:
    """Put what it tells into the Long-term notebook of each character who heard it."""
    for memory in _list_holders(turn, Command.Kind.REMEMBER):
        sentences = list_sentences(memory.text, is_prose=is_prose(turn.mode, turn.speaker))
        speech = [each for each in sentences if not each.is_action]
        found = file_words(memory, turn.pk, keep_telling(speech) or speech or sentences)
        _record(memory, Command.Kind.REMEMBER, found=found)


@atomic_with_retry
def forget_turn(turn: Turn) -> None:
    """Take it out of the mind of each character who heard it."""
    for memory in _list_holders(turn, Command.Kind.FORGET):
        standing.hold_forgotten(_record(memory, Command.Kind.FORGET), [memory.provenance_id])


@atomic_with_retry
def take_back(turn: Turn, kind: str) -> None:
    """Reverse the remembering or the forgetting that the page shows under the turn."""
    events.announce_change(log.lock(turn.conversation_id), turn_id=turn.pk)
    commands = Command.objects.filter(memory__turn=turn, kind=kind, holds=True)
    standing.take_back(commands.exclude(origin=Command.Origin.NOTEBOOK))


def _list_holders(turn: Turn, kind: str) -> list[Memory]:
    """Return the memories that it has yet to be done for: the narrator's, if no character heard."""
    events.announce_change(log.lock(turn.conversation_id), turn_id=turn.pk)
    heard = list(turn.memories.filter(origin=Memory.Origin.WITNESSED).select_related("mind"))
    heard = [memory for memory in heard if not memory.mind.is_narrator] or heard
    pressed = Command.objects.filter(
        memory__in=heard, kind=kind, origin=Command.Origin.BUTTON, holds=True
    )
    holders = [memory for memory in heard if memory.valid and memory.text]
    if not (holders or (kind == Command.Kind.FORGET and pressed)):
        raise Conflict(
            gettext_noop("Nobody has this turn in mind, because it is forgotten or held.")
        )
    if kind == Command.Kind.REMEMBER:
        done = {command.memory_id for command in pressed if command.memory.mind.is_narrator}
        lines = standing.get_asked_lines([memory.provenance_id for memory in holders])
        done |= {line.memory_id for line in lines if line.provenance.counts}
        return [memory for memory in holders if memory.pk not in done]
    return holders


def _record(memory: Memory, kind: str, *, found: bool = True) -> Command:
    return Command.objects.create(
        memory=memory, kind=kind, found=found, origin=Command.Origin.BUTTON
    )
