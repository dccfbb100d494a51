"""Carrying out "remember this" and "forget that" before the reply, and taking them back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from memory import bank
from memory.models import Command, Memory, Notebook
from memory.notebooks import upkeep
from memory.notebooks.facts import find_facts, name_topic, retell
from memory.notebooks.orders import Order, find_order, tells_something
from memory.notebooks.tellings import find_last_told, find_tellings, get_own_words
from memory.notebooks.writing import Draft, Heard, read_heard, write_note
from memory.recall.terms import find_terms
from memory.scope import Scope
from prose.sentences import split_sentences
from turns import provenance
from turns.batches import in_batches
from turns.models import Provenance, Turn

# By kind, and whether anything was found.
_DIRECTIONS = {
    (Command.Kind.REMEMBER, True): "{player} asks you to remember this, and you will. Say so",
    (Command.Kind.REMEMBER, False): (
        "{player} asks you to remember something, but hasn't said what. Ask"
    ),
    (Command.Kind.FORGET, True): (
        "{player} asked you to forget something, and you have. Without guessing what it was, say so"
    ),
    (Command.Kind.FORGET, False): (
        "{player} asked you to forget something, but you recall being told no such thing. Say so"
    ),
}


@dataclass(frozen=True)
class Direction:
    """What a character is told about the command that it is about to answer."""

    text: str
    # The action's own words must stay out of the prompt.
    replaces_action: bool


def obey(memory: Memory, scope: Scope) -> None:
    """Do as a player's words ask, if they ask. Call it in the transaction that stores them."""
    if memory.player_id is None or (order := find_order(memory.text)) is None:
        return
    carry_out = _forget if order.forgets else _remember
    carry_out(memory, order, get_own_words(memory, scope))


def describe_command(action: Turn) -> Direction | None:
    """Return the stage direction for a reply to this action, if it gave a command."""
    if (order := find_order(action.text)) is None:
        return None
    kind = Command.Kind.FORGET if order.forgets else Command.Kind.REMEMBER
    commands = Command.objects.filter(memory__turn=action, kind=kind).select_related("memory")
    if (command := commands.first()) is None:
        return None
    text = _DIRECTIONS[kind, command.found].format(player=action.speaker or "The player")
    text = f"({text}, in your own voice.)"
    if order.forgets and command.memory.valid and command.memory.text != action.text:
        text += f"\nThey also said: {command.memory.text}"
    return Direction(text, replaces_action=order.forgets)


def follow_path(turns: Sequence[Turn]) -> None:
    """Make each forgetting hold just while its turn is on the path and still asks for it."""
    for command in Command.objects.filter(
        memory__turn__in=turns, kind=Command.Kind.FORGET
    ).select_related("memory__turn"):
        _set_holding(command, _is_asking(command))


def find_lifted(adventure_id: UUID, kept: Collection[int]) -> set[int]:
    """Return the provenances that wouldn't be forgotten if only these commands had been given."""
    held = Command.forgets.through.objects.filter(
        command__holds=True, provenance__adventure=adventure_id
    )
    pairs = list(held.values_list("command", "provenance"))
    return {pk for _, pk in pairs} - {pk for command_id, pk in pairs if command_id in kept}


def draft_asked(words: str, sources: Sequence[Heard]) -> Draft:
    """Return the Long-term line for something that a player asked to have remembered."""
    facts = find_facts(words)
    # Sharing the topic of a plain fact lets a later correction supersede it.
    topic = facts[0].topic if len(facts) == 1 else name_topic("asked", words)
    return Draft(
        Notebook.LONG_TERM,
        f"Asked you to remember: {retell(words)}",
        sources,
        sources[-1].player_id,
        topic,
        importance=1,
        asked=True,
    )


def _remember(memory: Memory, order: Order, own: QuerySet[Memory]) -> None:
    sources = read_heard(Memory.objects.filter(pk=memory.pk))
    words = order.subject or next(filter(tells_something, (order.before, order.after)), "")
    if not words and (last := find_last_told(memory, own.filter(thread=memory.thread_id))):
        words, sources = last.text, [*sources, last]
    if words:
        write_note(memory.mind.adventure_id, memory.thread_id, draft_asked(words, sources))
        upkeep.mirror_soon(memory.mind.adventure_id, memory.thread_id)
    Command.objects.create(memory=memory, kind=Command.Kind.REMEMBER, found=bool(words))


def _forget(memory: Memory, order: Order, own: QuerySet[Memory]) -> None:
    told_just_now = not order.subject and tells_something(order.before)
    targets: set[int] = set()
    if order.subject:
        targets = find_tellings(order.subject, own)
    elif not told_just_now and (last := find_last_told(memory, own)):
        targets = set(own.filter(text=last.text).values_list("provenance", flat=True))
    command = Command.objects.create(
        memory=memory,
        kind=Command.Kind.FORGET,
        found=told_just_now or bool(targets),
    )
    # The command names what it wants gone, so nobody who heard it keeps that part of it.
    heard = Memory.objects.filter(turn=memory.turn_id, origin=Memory.Origin.WITNESSED)
    if rest := _find_rest(order):
        bank.reword_memories(memory.mind.adventure_id, heard, rest)
    else:
        targets.update(heard.values_list("provenance", flat=True))
    for batch in in_batches(targets):
        command.forgets.add(*batch)
        provenance.set_forgotten(batch, True)
    memory.refresh_from_db(fields=["text", "gist", "importance", "valid", "version"])
    memory.provenance.refresh_from_db()


def _find_rest(order: Order) -> str:
    """Return what else a message tells that has nothing to do with what is to be forgotten."""
    subject = set(find_terms(order.subject))
    others = split_sentences(f"{order.before}\n{order.after}" if subject else order.after)
    rest = " ".join(
        each for each in others if subject.isdisjoint(find_terms(each)) and not find_order(each)
    )
    return rest if tells_something(rest) else ""


def _is_asking(command: Command) -> bool:
    turn = command.memory.turn
    order = find_order(turn.text) if turn and turn.active else None
    return order is not None and order.forgets


def _set_holding(command: Command, holds: bool) -> None:
    if holds == command.holds:
        return
    command.holds = holds
    command.save(update_fields=["holds"])
    others = Command.objects.filter(holds=True).exclude(pk=command.pk)
    own = Provenance.objects.filter(commands=command).exclude(commands__in=others)
    if holds:
        # What a person forgot meanwhile is no longer this command's to bring back.
        command.forgets.remove(*own.filter(forgotten=True))
    for batch in in_batches(list(own.values_list("pk", flat=True))):
        provenance.set_forgotten(batch, holds)
