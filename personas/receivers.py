from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models.signals import post_save
from django.dispatch import receiver

from memory.claims.deeds import Deed
from memory.claims.stretches import Stretch
from memory.models import Memory, Note
from memory.notebooks.storage import NoteSource
from memory.signals import claims_filed, claims_kept, deeds_read, memories_formed, reading_put_off
from personas import growth, impressions
from personas.beliefs import changes
from personas.executive import goals
from personas.gossip import authored_rumors, rumor_start, upkeep
from personas.models import Character, Grapevine, Link, Persona, Rumor
from personas.signals import character_moved, characters_born
from turns.signals import standing_changed


@receiver(memories_formed)
def notice_memories(
    adventure_id: UUID, memories: Sequence[Memory], wake: bool, **kwargs: Any
) -> None:
    if witnessed := [each for each in memories if each.turn_id and not each.mind.is_narrator]:
        growth.notice_memories(adventure_id, witnessed, wake=wake)
        if wake:  # Some rumors wait for a reply, or for turns to pass.
            upkeep.spread_soon(adventure_id)


@receiver(claims_filed)
def follow_claims(adventure_id: UUID, notes: Sequence[Note], **kwargs: Any) -> None:
    rumor_start.follow_claims(adventure_id, notes)
    goals.follow_claims(notes)
    impressions.follow_claims(notes)
    changes.announce_new(adventure_id, {note.memory_id for note in notes})


@receiver(deeds_read)
def follow_deeds(
    adventure_id: UUID,
    memories: Sequence[NoteSource],
    deeds: Sequence[Deed],
    by_model: bool,
    **kwargs: Any,
) -> None:
    impressions.follow_reading(adventure_id, memories, deeds, by_model=by_model)


@receiver(claims_kept)
def tell_what_is_left(adventure_id: UUID, notes: Sequence[Note], **kwargs: Any) -> None:
    rumor_start.follow_claims(adventure_id, notes)  # Their rumor went with the lost claim.


@receiver(reading_put_off)
def hurry_news(stretch: Stretch, **kwargs: Any) -> None:
    rumor_start.hurry_news(stretch)


@receiver(standing_changed)
def follow_standing(provenance_ids: Collection[int], **kwargs: Any) -> None:
    upkeep.follow_changes(provenance_ids)
    growth.follow_changes(provenance_ids)
    impressions.follow_changes(provenance_ids)


@receiver(character_moved)
def follow_move(character: Character, **kwargs: Any) -> None:
    upkeep.follow_move(character)


@receiver(characters_born)
def follow_births(characters: Sequence[Character], **kwargs: Any) -> None:
    authored_rumors.follow_cast(characters[0].adventure_id)


@receiver(post_save, sender="adventures.Adventure")
def follow_start(instance: Any, created: bool, **kwargs: Any) -> None:
    if created and not instance.hidden:
        authored_rumors.follow_cast(instance.pk)


@receiver(post_save, sender=Persona)
def follow_persona(instance: Persona, **kwargs: Any) -> None:
    authored_rumors.follow_persona(instance)
    rumors = Rumor.objects.filter(adventure__characters__persona=instance)
    upkeep.requeue_rumors(rumors.filter(stage=Rumor.Stage.AWAITS_MEETING))


@receiver(post_save, sender=Link)
def follow_link(instance: Link, **kwargs: Any) -> None:
    authored_rumors.follow_persona(instance.teller)


@receiver(post_save, sender=Grapevine)
def follow_settings(instance: Grapevine, **kwargs: Any) -> None:
    upkeep.requeue_rumors(Rumor.objects.filter(adventure__world=instance.world_id))
