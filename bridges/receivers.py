from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from bridges import outbox, selectors
from bridges.models import Chat, Incoming, Outgoing
from moderation.signals import erasing_player
from turns.models import Player, Turn


@receiver(post_save, sender=Turn)
def queue_unprompted(instance: Turn, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and instance.unprompted and not raw:
        outbox.queue_unprompted(instance)


@receiver(erasing_player)
def erase_messages(player: Player, **kwargs: Any) -> None:
    """In groups, only the ids of their messages stay, so that a repeat is still known for one."""
    private = selectors.get_private_chats(player)
    private.exclude(status=Chat.Status.BLOCKED).delete()
    private.update(title="")
    theirs = Incoming.objects.filter(
        chat__bridge__adventure=player.adventure_id, person__in=selectors.list_ids(player)
    )
    answered = Incoming.objects.filter(chat=OuterRef("chat"), message_id=OuterRef("reply_to"))
    Outgoing.objects.filter(Exists(answered & theirs) | Q(chat__in=private)).delete()
    theirs.exclude(kind=Incoming.Kind.MESSAGE).delete()
    theirs.update(waiting=False, person="", name="", text="", turn=None)
