"""Reports, watch lists, and the log of what moderators did."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from adventures.models.worlds import World
from turns.models import Provenance, Turn
from turns.models.players import NAME_LENGTH

SUBJECT_LENGTH = 300
REASON_LENGTH = 500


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
    forgot = models.ManyToManyField(
        Provenance, related_name="+", help_text="Those that only its rejection made forgotten."
    )
    text = models.TextField(blank=True, help_text="The words as they were when it was filed.")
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
