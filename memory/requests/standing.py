"""Keep each command's effects in step with undo, redo, edits, forks and taking it back."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import QuerySet

from memory import bank
from memory.models import ClaimKind, Command, Memory, Note, Notebook
from memory.notebooks.sorting import FACT_IMPORTANCE
from memory.recent_history import is_prose
from memory.requests.parsing import is_command, read_request
from memory.witnessing import find_witnessed
from turns import provenance
from turns.database import in_batches
from turns.models import Provenance, Turn


def hold_forgotten(command: Command, provenance_ids: Collection[int]) -> None:
    """Forget these rows for as long as the command holds."""
    for batch in in_batches(provenance_ids):
        command.forgets.add(*batch)
        provenance.set_forgotten(batch, True)


def follow_path(turns: Sequence[Turn]) -> None:
    """Apply or reverse each command, by whether its turn is active and still asks."""
    commands = Command.objects.filter(
        memory__turn__in=turns, origin=Command.Origin.POST, taken_back=False
    )
    for command in commands.select_related("memory__turn"):
        _set_holding(command, _is_asking(command))
        turn = command.memory.turn
        if command.holds and command.kind == Command.Kind.FORGET and turn and turn.revision > 1:
            # An edit gives every witness the whole post again, with what it wants gone.
            known = turn.memories.filter(
                origin=Memory.Origin.WITNESSED, provenance__forgotten=False
            )
            hold_forgotten(command, list(known.values_list("provenance", flat=True)))


def take_back(commands: QuerySet[Command]) -> None:
    """Reverse commands for good. Their posts are then remembered as any other words are."""
    for command in commands.filter(taken_back=False).select_related("memory__turn", "memory__mind"):
        turn = command.memory.turn
        if command.kind == Command.Kind.REMEMBER:
            _strike_lines(command)
        elif turn and command.origin == Command.Origin.POST:
            _restore_post(command, turn)
        _set_holding(command, False)
        Command.objects.filter(pk=command.pk).update(taken_back=True)


def find_unforgotten(adventure_id: UUID, kept: Collection[int]) -> set[int]:
    """Return the provenances that wouldn't be forgotten if only these commands had been given."""
    held = Command.forgets.through.objects.filter(
        command__holds=True, provenance__adventure=adventure_id
    )
    pairs = list(held.values_list("command", "provenance"))
    return {pk for _, pk in pairs} - {pk for command_id, pk in pairs if command_id in kept}


def get_asked_lines(provenance_ids: Collection[int]) -> QuerySet[Note]:
    """Return the lines that were asked for in the memories with these provenances."""
    return Note.objects.filter(asked=True, kind="", provenance__sources__cited__in=provenance_ids)


def _is_asking(command: Command) -> bool:
    turn = command.memory.turn
    if turn is None or not turn.active:
        return False
    if turn.revision == 1 or command.kind == Command.Kind.REMEMBER:
        return turn.revision == 1
    request = read_request(turn.text, is_prose=is_prose(turn.mode, turn.speaker))
    return bool(request and request.forgetting)


def _set_holding(command: Command, holds: bool) -> None:
    if holds == command.holds:
        return
    command.holds = holds
    command.save(update_fields=["holds"])
    if command.kind == Command.Kind.REMEMBER:
        _rank_claims(command)
        return
    others = Command.objects.filter(holds=True).exclude(pk=command.pk)
    own = Provenance.objects.filter(commands=command).exclude(commands__in=others)
    if holds:
        # What a person forgot meanwhile is no longer this command's to bring back.
        command.forgets.remove(*own.filter(forgotten=True))
    for batch in in_batches(list(own.values_list("pk", flat=True))):
        provenance.set_forgotten(batch, holds)


def _rank_claims(command: Command) -> None:
    """A claim that took the place of an asked line is first in Long-term only while that holds."""
    for line in get_asked_lines([command.memory.provenance_id]):
        later = Note.objects.filter(memory=line.memory_id, topic=line.topic, pk__gt=line.pk)
        claims = later.exclude(kind="")
        if command.holds:
            claims.update(asked=True, importance=1, notebook=Notebook.LONG_TERM)
        else:
            claims.update(asked=False, importance=FACT_IMPORTANCE, notebook=Notebook.RECENT)
            lasting = claims.filter(kind__in=(ClaimKind.FACT, ClaimKind.SECRET))
            lasting.update(notebook=Notebook.TO_SORT)


def _strike_lines(command: Command) -> None:
    memory = command.memory
    if memory.mind.is_narrator:
        bank.change_memories(Memory.objects.filter(pk=memory.pk), pinned=False)
    lines = get_asked_lines([memory.provenance_id])
    provenance.set_forgotten(list(lines.values_list("provenance", flat=True)), True)


def _restore_post(command: Command, turn: Turn) -> None:
    if is_command(turn.text):
        # It was never part of the story.
        command.forgets.remove(*command.forgets.filter(turn=turn))
        return
    # One revision ahead of the turn is the request's doing. Any more is a person's correction.
    cut = turn.memories.filter(origin=Memory.Origin.WITNESSED, provenance__revision=2)
    for memory in cut.select_related("mind") if turn.revision == 1 else ():
        words = find_witnessed(turn, is_narrator=memory.mind.is_narrator)
        bank.reword_memories(memory.mind.adventure_id, turn.memories.filter(pk=memory.pk), words)
