"""Sort claims into each witness's notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from operator import or_
from typing import cast
from uuid import UUID

from django.db.models import Q

from memory.claims.checks import is_quoted
from memory.claims.claim import Claim, name_topic
from memory.claims.related import Key, get_key
from memory.models import ClaimKind, Note, Notebook
from memory.models.notes import TOPIC_LENGTH
from memory.notebooks.selectors import OPEN_KINDS
from memory.notebooks.storage import Draft, NoteSource, write_notes
from prose.dates import replace_relative_dates
from prose.names import fold_name
from turns.models import Turn

# An event moves from Recent to Experiences once this many turns have followed it.
RECENT_TURNS = 12
FACT_IMPORTANCE = 0.6
TOPIC_IMPORTANCE = 0.8
OPEN_IMPORTANCE = 0.5
LEAST_IMPORTANCE = 0.3


def draft_claims(
    claims: Sequence[Claim],
    memories: Sequence[Sequence[NoteSource]],
    earlier: Mapping[tuple[int, Key], Note],
    times: Mapping[int, datetime],
) -> list[Draft]:
    """Return a line for each claim and witness, which cites that witness's own memories.

    `memories` has every witness's of each turn, and `earlier` their copies of earlier claims.
    """
    own = {(each.mind_id, each.turn_id): each for copies in memories for each in copies}
    drafts = []
    for claim in claims:
        for witness in memories[0]:
            mind_id = witness.mind_id
            *borrowed, source = (
                own[mind_id, turn.turn_id] for turn in [*claim.borrowed_turns, claim.source]
            )
            rests_on = [earlier.get((mind_id, get_key(note))) for note in claim.borrowed_claims]
            if all(rests_on):
                draft = _draft(claim, source, times.get(claim.source.id))
                cited = list(filter(None, rests_on))
                draft = replace(draft, sources=[*borrowed, source], rests_on=cited)
                drafts += _supersede(draft, claim) if claim.replaces else [draft]
    return drafts


def file_drafts(adventure_id: UUID, drafts: Sequence[Draft]) -> list[Note]:
    """Store the lines that their memories don't have already, even as forgotten ones."""
    if not drafts:
        return []
    memory_ids = {draft.sources[-1].id for draft in drafts}
    held = list(Note.objects.filter(memory__in=memory_ids, provenance__withdrawn=False))
    taken = {(note.memory_id, note.topic) for note in held if note.kind}
    fresh = {(draft.sources[-1].id, draft.topic): draft for draft in drafts}
    asked = [note for note in held if note.asked and not note.kind and note.provenance.counts]
    notes = write_notes(
        adventure_id, [_take_over(draft, asked) for key, draft in fresh.items() if key not in taken]
    )
    _age_recent([draft.sources[-1] for draft in drafts])
    return notes


def _draft(claim: Claim, source: NoteSource, time: datetime | None) -> Draft:
    notebook, player_id, topic = Notebook.RECENT, source.concerns, ""
    importance = OPEN_IMPORTANCE if claim.kind in OPEN_KINDS else LEAST_IMPORTANCE
    if claim.is_lasting:
        is_told = source.player_id and (claim.is_about_speaker or source.mode != Turn.Mode.STORY)
        player_id = source.player_id if is_told else None
        if is_told or (source.is_own_reply and claim.is_about_speaker):
            notebook = Notebook.TO_SORT if is_told else Notebook.SELF
        is_players_own = is_told and claim.is_about_speaker
        topic = claim.topic + ("" if is_players_own else f" of {fold_name(claim.about)}")
        topic = topic[:TOPIC_LENGTH] if claim.topic else ""
        importance = TOPIC_IMPORTANCE if topic else FACT_IMPORTANCE
    # The opening is the author's, and nobody passes on a question.
    is_news = source.mode != Turn.Mode.OPENING and claim.kind != ClaimKind.QUESTION
    # To whom a fact was said aloud doesn't matter.
    is_plain = claim.is_lasting and source.mode == Turn.Mode.SAY
    speaker = source._replace(addressee="") if is_plain else source
    text = claim.text or speaker.phrase_for_notebook(claim.words)
    return Draft(
        notebook,
        replace_relative_dates(text, time) if time else text,
        [source],
        player_id,
        topic or name_topic("claim" if claim.text else "said", claim.text or claim.words),
        max(importance, claim.newsworthiness),
        by_model=bool(claim.text),
        kind=claim.kind,
        about=claim.about,
        words=claim.words,
        newsworthiness=claim.newsworthiness * is_news,
        situations=claim.situations,
        told=claim.told,
        matter=claim.matter,
        against=claim.against,
        doer=claim.doer,
        repute=claim.repute,
    )


def _supersede(draft: Draft, claim: Claim) -> list[Draft]:
    """Put a line on the topic of the one that it replaces, which hides that one.

    A fact that answers a question has to keep its own owner and topic, so a second line does it.
    """
    old = cast(Note, claim.replaces)
    moved = replace(draft, player_id=old.player_id, topic=old.topic)
    is_like_old = old.player_id == draft.player_id and (not claim.topic or old.topic == draft.topic)
    if not claim.is_lasting or is_like_old:
        return [moved]
    closing = Draft(Notebook.EXPERIENCES, draft.text, draft.sources, old.player_id, old.topic)
    return [replace(closing, by_model=True, rests_on=draft.rests_on), draft]


def _take_over(draft: Draft, asked: Sequence[Note]) -> Draft:
    """Let a claim take the place of the line in which the player asked to have it remembered."""
    for note in asked:
        if note.memory_id == draft.sources[-1].id and is_quoted(draft.words, note.words):
            Note.objects.filter(pk=note.pk).update(topic=draft.topic)
            draft = replace(draft, player_id=note.player_id)
            return replace(draft, notebook=Notebook.LONG_TERM, asked=True, importance=1)
    return draft


def _age_recent(sources: Sequence[NoteSource]) -> None:
    newest = {each.thread_id: each.position for each in sorted(sources)}
    old = (Q(thread=pk, memory__position__lte=at - RECENT_TURNS) for pk, at in newest.items())
    recent = Note.objects.filter(reduce(or_, old), notebook=Notebook.RECENT)
    recent.exclude(kind__in=OPEN_KINDS).update(notebook=Notebook.EXPERIENCES, shelved=True)
