from uuid import uuid4

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Upkeep that has yet to be done. The row goes when the work is finished."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=40, help_text="The id of the row to work on.")
    # Changes whenever the work is asked for again, so that a run in progress isn't the last.
    ticket = models.UUIDField(default=uuid4, editable=False)
    periodic = models.BooleanField(default=False, help_text="Waits for its time, not for a worker.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    worker = models.UUIDField(null=True, blank=True, editable=False)
    leased_until = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0)
    failed = models.BooleanField(default=False, help_text="Given up, until someone retries it.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["kind", "subject"], name="one_job_per_subject"),
        )

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"
