"""Write to the audit log."""

from django.utils.text import Truncator

from accounts.models import User
from adventures.models import Adventure, AuditEntry, World
from adventures.models.moderation import REASON_LENGTH, SUBJECT_LENGTH


def record(
    user: User,
    action: str,
    *,
    adventure: Adventure | None = None,
    world: World | None = None,
    subject: str = "",
    reason: str = "",
) -> AuditEntry:
    """Log a change, in the transaction that makes it.

    `action` is a short phrase such as "forget memory". `subject` names what was changed and must
    not quote the story, because erasing a player finds only plain quotations here.
    """
    adventure_world_id = adventure.world_id if adventure else None
    return AuditEntry.objects.create(
        user=user,
        username=user.get_username(),
        action=action,
        adventure=adventure,
        in_adventure=adventure is not None,
        world_id=world.pk if world else adventure_world_id,
        subject=Truncator(subject).chars(SUBJECT_LENGTH),
        reason=Truncator(reason).chars(REASON_LENGTH),
    )
