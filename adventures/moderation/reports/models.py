from django.conf import settings
from django.db import models
from django.utils import timezone

from adventures.moderation.models import REASON_LENGTH
from adventures.worlds.models import World
from turns.models import Provenance, Turn


class Report(models.Model):
    """One case in the moderators' queue: a turn or a memory, in every mind that has it."""

    class Kind(models.TextChoices):
        PLAYER = "player", "Reported by a player"
        WATCH_LIST = "watch_list", "Caught by the watch list"

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        REJECTED = "rejected"

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="reports")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="reports")
    provenances = models.ManyToManyField(
        Provenance, related_name="reports", help_text="Those of the memories that it is about."
    )
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.CharField(max_length=REASON_LENGTH, blank=True, help_text="The player's.")
    words = models.JSONField(default=list, blank=True, help_text="Those of the watch list.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    at = models.DateTimeField(default=timezone.now)
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    decided_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["turn"],
                condition=models.Q(kind="player", status="waiting"),
                name="one_waiting_report_per_turn",
            ),
        )

    def __str__(self) -> str:
        return f"Report {self.pk}"


class WatchList(World):
    """A world as its moderators may change it, which gives that one field a page in the admin."""

    class Meta:
        proxy = True
