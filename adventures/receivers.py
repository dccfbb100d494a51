from collections.abc import Callable, Collection, Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from accounts.models import ApiToken, User
from adventures import newcomers
from adventures.models import ScriptRun, Step
from adventures.state import services
from adventures.triggers import firing
from adventures.unclaimed_imports import claim_adventures
from personas.beliefs.selectors import Belief
from personas.models import Persona
from personas.signals import beliefs_changed
from turns import events
from turns.models import Conversation, Turn
from turns.signals import path_changed, standing_changed


@receiver(path_changed)
def follow_path(conversation: Conversation, turns: Sequence[Turn], **kwargs: Any) -> None:
    if conversation.kind == Conversation.Kind.STORY:
        services.follow_path(conversation, turns)
        firing.follow_path(conversation, turns)
        # A script's report quotes its turn. Its changes stay, since later ones build on them.
        if erased := [turn for turn in turns if turn.erased]:
            ScriptRun.objects.filter(turn__in=erased).update(report="")


@receiver(beliefs_changed)
def follow_beliefs(adventure_id: UUID, read: Callable[[], list[Belief]], **kwargs: Any) -> None:
    firing.follow_beliefs(adventure_id, read)


@receiver(standing_changed)
def follow_standing(provenance_ids: Collection[int], **kwargs: Any) -> None:
    firing.follow_standing(provenance_ids)


@receiver(post_save, sender=Step)
def follow_step(instance: Step, created: bool, **kwargs: Any) -> None:
    if created and instance.firing_id is None:
        firing.follow_step(instance)


@receiver(post_save, sender=Persona)
def follow_persona(instance: Persona, **kwargs: Any) -> None:
    if instance.world_id:
        newcomers.rename_clashing_slugs(instance)


@receiver(post_save, sender=User)
def follow_owner(instance: User, raw: bool, **kwargs: Any) -> None:
    if instance.is_superuser and instance.is_active and not raw:
        claim_adventures(instance)


@receiver([post_save, post_delete], sender=User)
def follow_account(instance: User, **kwargs: Any) -> None:
    events.recheck_sockets(instance.pk)


@receiver(post_delete, sender=ApiToken)
def follow_revocation(instance: ApiToken, **kwargs: Any) -> None:
    events.recheck_sockets(instance.user_id)


@receiver(post_delete, sender=Session)
def follow_sign_out(instance: Session, **kwargs: Any) -> None:
    if user_id := instance.get_decoded().get(SESSION_KEY):
        events.recheck_sockets(user_id)
