"""Give a new mind its own memories of turns that were stored before it was made."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from uuid import UUID

from memory import bank, upkeep
from memory.gists import condense
from memory.models import Memory, Mind, Note
from memory.notebooks.storage import LINE_TOKENS, NoteSource, read_sources
from memory.signals import claims_filed
from turns import provenance
from turns.models import Conversation, Provenance, Source
from turns.provenance import COUNTS


def share_memories(conversation: Conversation, memory_ids: Collection[int], mind: Mind) -> None:
    """Have a mind witness the turns of another's public memories. Needs the conversation's lock.

    It takes over the claims that were read from them too, so no model reads them again.
    """
    found = Memory.objects.filter(pk__in=memory_ids, valid=True).select_related("turn")
    if not (originals := list(found.order_by("position"))):
        return
    copies = bank.record_past_turns(conversation, originals, mind)
    pairs = list(zip(originals, copies, strict=True))
    own = {old.provenance_id: new.provenance_id for old, new in pairs}
    echoes = Source.objects.filter(derived__in=own, echo=True).values_list("derived", "cited")
    provenance.add_echoes({(own[reply], own.get(pk, pk)) for reply, pk in echoes}, all_count=True)

    sources = {each.id: each for each in read_sources(mind.memories.all())}
    # The narrator may have read a thought that no character heard.
    heard = {old.provenance_id: sources[new.pk] for old, new in pairs if old.text == new.text}
    _share_claims(conversation.adventure_id, originals, heard)


def _share_claims(
    adventure_id: UUID, originals: Sequence[Memory], heard: Mapping[int, NoteSource]
) -> None:
    """Copy the claims that rest on nothing but what was `heard`, by the original's provenance."""
    claims = Note.objects.filter(COUNTS, memory__in=originals).exclude(kind="")
    cited = defaultdict(set)
    rests_on = Source.objects.filter(derived__note__in=claims)
    for derived_id, cited_id in rests_on.values_list("derived", "cited"):
        cited[derived_id].add(cited_id)
    pairs = [
        (
            _copy_claim(adventure_id, note, heard[note.memory.provenance_id]),
            cited[note.provenance_id],
        )
        for note in claims.select_related("memory").order_by("pk")
        if cited[note.provenance_id] | {note.memory.provenance_id} <= heard.keys()
    ]
    if notes := [note for note, _ in pairs]:
        Provenance.objects.bulk_create(note.provenance for note in notes)
        provenance.cite((note.provenance, heard[pk].citation) for note, pks in pairs for pk in pks)
        Note.objects.bulk_create(notes)
        claims_filed.send(Memory, adventure_id=adventure_id, notes=notes)
        upkeep.follow_reading(adventure_id, {notes[0].thread_id}, notes)


def _copy_claim(adventure_id: UUID, original: Note, source: NoteSource) -> Note:
    note = copy(original)
    note.pk, note.thread_id, note.memory_id = None, source.thread_id, source.id
    note.provenance = Provenance(adventure_id=adventure_id)
    if not note.by_model:  # The narrator's line may call the player "you".
        note.text = condense(source.phrase_for_notebook(note.words), LINE_TOKENS)
    return note
