"""Write what a player asks to have remembered into Long-term, in the request's transaction."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet

from memory import bank, upkeep
from memory.claims.by_classifier import SURE_OF_TOPIC
from memory.claims.checks import is_quoted
from memory.claims.claim import name_topic
from memory.classifier.labels import Label, Sentence, list_sentences
from memory.models import Command, Memory, Note, Notebook
from memory.notebooks.storage import Draft, NoteSource, read_sources, write_notes
from memory.recent_history import is_prose
from memory.requests.parsing import MOST_REQUESTS, SURELY_TELLS, Remembering, keep_telling
from memory.requests.targets import find_last_told, list_latest
from prose.dates import replace_relative_dates
from turns.clock import find_local_time
from turns.models import Turn
from turns.provenance import COUNTS

# After "Remember this", a sentence needs only this chance of telling something.
ANNOUNCED_TELLS = 0.15
# And it may come in any of this many turns.
AWAITED_TURNS = 2


def remember(turn: Turn, wish: Remembering, asked: Sequence[Memory], own: QuerySet[Memory]) -> None:
    sentences, told_in = wish.told, turn.pk
    if wish.points_back:
        here = own.filter(thread__conversation=turn.conversation_id)
        latest = list_latest(here)
        if last := find_last_told(latest[:1] if wish.points_ahead else latest):
            # "Remember this" may mean either, so what came before counts only if it is plain.
            least = SURELY_TELLS if wish.points_ahead else 0
            sentences, told_in = keep_telling(last.list_telling(), least), last.turn_id
    for memory in asked:
        found = file_words(memory, told_in, sentences)
        awaits_next = wish.points_ahead or not (found or memory.mind.is_narrator)
        Command.objects.create(
            memory=memory, kind=Command.Kind.REMEMBER, found=found, awaits_next=awaits_next
        )


def remember_awaited(turn: Turn, memory: Memory) -> bool:
    """File a turn if "Remember this" announced it, and say whether that was so."""
    if not (memory.thread.may_await and (sentences := _list_announced(memory))):
        return False
    earlier = Memory.objects.filter(thread=memory.thread_id, player=turn.player_id, valid=True)
    for each in earlier.filter(position__lt=memory.position).order_by("-position")[:AWAITED_TURNS]:
        if commands := list(each.commands.filter(origin=Command.Origin.POST)):
            if not any(command.awaits_next and command.holds for command in commands):
                return False
            found = file_words(memory, turn.pk, sentences)
            Command.objects.create(memory=memory, kind=Command.Kind.REMEMBER, found=found)
            return True
    return False


def file_words(request: Memory, told_in: int, sentences: Sequence[Sentence]) -> bool:
    """Have the request's mind keep these sentences of a turn, and say whether it could."""
    if request.mind.is_narrator:
        # The narrator's prompt has no notebooks.
        if is_found := bool(sentences) and told_in == request.turn_id:
            bank.change_memories(Memory.objects.filter(pk=request.pk), pinned=True)
        return is_found
    held = Memory.objects.filter(mind=request.mind_id, valid=True)
    sources = read_sources(held.filter(turn__in=[request.turn_id, told_in]).order_by("-pk"))
    if not (sentences and sources and sources[-1].turn_id == told_in):
        return False
    told = sources[-1]
    notes = list(Note.objects.filter(COUNTS, memory=told.id))
    drafts = [
        _follow_claim(draft_line(sentence, sources), notes)
        for sentence in sentences[:MOST_REQUESTS]
    ]
    write_notes(told.mind__adventure, drafts)
    upkeep.mirror_soon(told.mind__adventure, told.thread_id)
    return True


def draft_line(sentence: Sentence, sources: Sequence[NoteSource]) -> Draft:
    """Return the Long-term line for a sentence of the last of `sources`."""
    told = sources[-1]
    words = f"*{sentence.text}*" if sentence.is_action and not told.is_prose else sentence.text
    text = told.phrase_by_name(words if sentence.is_action or not told.is_prose else f"“{words}”")
    time = find_local_time(told.at, told.mind__adventure, told.player_id)
    is_fact = sentence.chance(Label.FACT, Label.REMEMBER) >= SURELY_TELLS
    topics = (topic for topic, chance in sentence.topics.items() if chance >= SURE_OF_TOPIC)
    return Draft(
        Notebook.LONG_TERM,
        replace_relative_dates(text, time) if time else text,
        sources,
        told.player_id,
        (next(topics, "") if is_fact else "") or name_topic("said", words),
        importance=1,
        asked=True,
        words=words,
    )


def _follow_claim(draft: Draft, notes: Sequence[Note]) -> Draft:
    """Give a line the topic of the claim that rests on its words, so that it takes its place."""
    for claim in notes:
        if claim.kind and is_quoted(claim.words, draft.words):
            Note.objects.filter(pk=claim.pk).update(player=draft.player_id)
            return replace(draft, topic=claim.topic)
    return draft


def _list_announced(memory: Memory) -> list[Sentence]:
    # By spelling alone, since nothing could know to embed them before the transaction.
    sentences = list_sentences(memory.text, is_prose=is_prose(memory.mode, memory.speaker))
    return keep_telling([each for each in sentences if not each.is_action], ANNOUNCED_TELLS)
