"""Carry out "remember this" and "forget that" before the reply, and reverse them on undo."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from memory import bank, upkeep
from memory.models import Command, Memory, Notebook
from memory.notebooks.command_targets import drop_name, find_last_told, find_mentions, get_own_words
from memory.notebooks.commands import ParsedCommand, find_command, find_commands, tells_something
from memory.notebooks.corrections import resolve_correction
from memory.notebooks.facts import find_assertions, find_facts, name_topic, to_third_person
from memory.notebooks.storage import Draft, NoteSource, read_sources, write_note
from memory.recall.terms import find_terms
from memory.scope import Scope
from prose.quoting import quote, quote_name
from prose.sentences import split_sentences
from turns import provenance
from turns.database import in_batches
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


def apply_commands(memory: Memory, scope: Scope, hearer: str) -> None:
    """Carry out any commands in a player's message, in the transaction that stores it."""
    if memory.player_id is None or not (orders := find_commands(memory.text)):
        return
    own = get_own_words(memory, scope)
    if forgetting := [order for order in orders if order.forgets]:
        _forget(memory, forgetting, own, hearer)
        if memory.valid:  # What is left of the message may ask to have something remembered.
            _remember(memory, find_commands(memory.text), own.none())
    else:
        found = _remember(memory, orders, own)
        Command.objects.create(memory=memory, kind=Command.Kind.REMEMBER, found=found)


def describe_command(action: Turn) -> Direction | None:
    """Return the stage direction for a reply to this action, if it gave a command."""
    if (order := find_command(action.text)) is None:
        return None
    kind = Command.Kind.FORGET if order.forgets else Command.Kind.REMEMBER
    commands = Command.objects.filter(memory__turn=action, kind=kind).select_related("memory")
    if (command := commands.first()) is None:
        return None
    text = _DIRECTIONS[kind, command.found].format(
        player=quote_name(action.speaker) or "The player"
    )
    text = f"({text}, in your own voice.)"
    if order.forgets and command.memory.valid and command.memory.text != action.text:
        text += f"\nThey also said: {quote(command.memory.text)}"
    return Direction(text, replaces_action=order.forgets)


def follow_path(turns: Sequence[Turn]) -> None:
    """Apply or reverse each forget command, by whether its turn is active and still asks."""
    for command in Command.objects.filter(
        memory__turn__in=turns, kind=Command.Kind.FORGET
    ).select_related("memory__turn"):
        _set_holding(command, _is_asking(command))


def find_unforgotten(adventure_id: UUID, kept: Collection[int]) -> set[int]:
    """Return the provenances that wouldn't be forgotten if only these commands had been given."""
    held = Command.forgets.through.objects.filter(
        command__holds=True, provenance__adventure=adventure_id
    )
    pairs = list(held.values_list("command", "provenance"))
    return {pk for _, pk in pairs} - {pk for command_id, pk in pairs if command_id in kept}


def draft_asked(words: str, sources: Sequence[NoteSource]) -> list[Draft]:
    """Return the Long-term lines for something that a player asked to have remembered."""
    # A plain fact gets a line and a topic of its own, so that a later correction supersedes it.
    clauses = list(find_assertions(words))
    is_whole = set(find_terms(words)) <= set(find_terms(" ".join(clauses)))
    drafts = []
    for line in clauses if len(clauses) > 1 and is_whole and find_facts(words) else [words]:
        fact = facts[0] if len(facts := find_facts(line)) == 1 else None
        draft = Draft(
            Notebook.LONG_TERM,
            f"Asked you to remember: {to_third_person(line)}",
            sources,
            sources[-1].player_id,
            fact.topic if fact else name_topic("asked", line),
            importance=1,
            asked=True,
            denies=fact.denies if fact else "",
        )
        drafts.append(draft)
    return drafts


def _remember(memory: Memory, orders: Sequence[ParsedCommand], own: QuerySet[Memory]) -> bool:
    """Write the lines that the commands ask for, and say whether there were any."""
    sources = read_sources(Memory.objects.filter(pk=memory.pk))
    wanted = dict.fromkeys(filter(None, map(_find_wanted, orders)))
    if not wanted and (last := find_last_told(memory, own.filter(thread=memory.thread_id))):
        wanted, sources = {last.text: None}, [*sources, last]
    for draft in (draft for words in wanted for draft in draft_asked(words, sources)):
        if settled := resolve_correction(memory.thread_id, draft):
            write_note(memory.mind.adventure_id, memory.thread_id, settled)
    if wanted:
        upkeep.mirror_soon(memory.mind.adventure_id, memory.thread_id)
    return bool(wanted)


def _find_wanted(order: ParsedCommand) -> str:
    """Return the words in a remember command's own message that it refers to."""
    before, after = _list_statements(order.before), _list_statements(order.after)
    around = before[-1:] + after if order.points_ahead and after else before or after
    return order.subject or " ".join(around)


def _list_statements(text: str) -> list[str]:
    return [
        sentence
        for sentence in split_sentences(text)
        if sentence[-1] not in "?？" and tells_something(sentence) and not find_command(sentence)
    ]


def _forget(
    memory: Memory, orders: Sequence[ParsedCommand], own: QuerySet[Memory], hearer: str
) -> None:
    targets = {pk for order in orders for pk in find_mentions(order.subject, own, hearer)}
    pointing = next((order for order in orders if not order.subject), None)
    told_just_now = pointing is not None and tells_something(drop_name(pointing.before, hearer))
    if pointing and not told_just_now and (last := find_last_told(memory, own, hearer)):
        targets.update(own.filter(text=last.text).values_list("provenance", flat=True))
    command = Command.objects.create(
        memory=memory,
        kind=Command.Kind.FORGET,
        found=told_just_now or bool(targets),
    )
    # The command names what it wants gone, so nobody who heard it keeps that part of it.
    heard = Memory.objects.filter(turn=memory.turn_id, origin=Memory.Origin.WITNESSED)
    if rest := _find_rest(orders, hearer):
        bank.reword_memories(memory.mind.adventure_id, heard, rest)
    else:
        targets.update(heard.values_list("provenance", flat=True))
    for batch in in_batches(targets):
        command.forgets.add(*batch)
        provenance.set_forgotten(batch, True)
    memory.refresh_from_db(fields=["text", "gist", "importance", "valid", "version"])
    memory.provenance.refresh_from_db()


def _find_rest(orders: Sequence[ParsedCommand], hearer: str) -> str:
    """Return the sentences of a message that are unrelated to what it asks to forget."""
    subjects = {term for order in orders for term in find_terms(order.subject)}
    first, last = orders[0], orders[-1]
    names_all = all(order.subject for order in orders)
    rest = " ".join(
        sentence
        for sentence in split_sentences(
            f"{first.before}\n{first.after}" if names_all else last.after
        )
        if subjects.isdisjoint(find_terms(sentence))
        and not any(order.forgets for order in find_commands(sentence))
    )
    return rest if tells_something(drop_name(rest, hearer)) else ""


def _is_asking(command: Command) -> bool:
    turn = command.memory.turn
    order = find_command(turn.text) if turn and turn.active else None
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
