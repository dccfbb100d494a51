from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models.signals import post_delete
from django.dispatch import receiver

from memory import bank, upkeep
from memory.claims.mentions import record_mentions
from memory.models import Memory, Mind, Note
from memory.notebooks import markdown_files
from memory.requests import standing
from memory.signals import claims_filed, memories_formed
from memory.summaries import tree
from turns.models import Player, Turn
from turns.signals import path_changed, standing_changed


@receiver(standing_changed)
def follow_standing(provenance_ids: Collection[int], **kwargs: Any) -> None:
    bank.sync_validity(provenance_ids)
    tree.follow_changes(provenance_ids)
    upkeep.queue_notebook_repairs(provenance_ids)


@receiver(memories_formed)
def plan_notebooks(
    adventure_id: UUID, memories: Sequence[Memory], wake: bool, **kwargs: Any
) -> None:
    upkeep.queue_notebook_jobs(adventure_id, memories, wake=wake)


@receiver(claims_filed)
def index_claims(adventure_id: UUID, notes: Sequence[Note], **kwargs: Any) -> None:
    if memory_ids := {note.memory_id for note in notes if note.kind}:
        bank.follow_claims(memory_ids)
        upkeep.index_soon(adventure_id)


@receiver(claims_filed)
def note_names(notes: Sequence[Note], **kwargs: Any) -> None:
    record_mentions(notes)


@receiver(path_changed)
def follow_commands(turns: Sequence[Turn], **kwargs: Any) -> None:
    standing.follow_path(turns)


@receiver(post_delete, sender=Mind)
@receiver(post_delete, sender=Player)
def remove_notebook_files(instance: Mind | Player, **kwargs: Any) -> None:
    markdown_files.remove_after_commit(instance)
