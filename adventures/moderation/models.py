from django.conf import settings
from django.db import models
from django.utils import timezone

from turns.models.players import NAME_LENGTH

SUBJECT_LENGTH = 300
REASON_LENGTH = 500


class AuditEntry(models.Model):
    """Who changed what, when and why. It names rows and never quotes them.

    So it can outlive the account, the adventure and the players that it concerns.
    """

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    username = models.CharField(max_length=NAME_LENGTH, help_text="As it was at the time.")
    action = models.CharField(max_length=NAME_LENGTH)
    subject = models.CharField(max_length=SUBJECT_LENGTH, blank=True)
    reason = models.CharField(max_length=REASON_LENGTH, blank=True)
    adventure = models.ForeignKey(
        "adventures.Adventure", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # Once the adventure is gone, this keeps its entries from passing as the world's own.
    in_adventure = models.BooleanField(default=False)
    world = models.ForeignKey(
        "adventures.World", models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.username}: {self.action}"
