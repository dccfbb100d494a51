from django.db import models
from django.utils import timezone

from memory.models import Thread
from turns.models import Provenance


class Growth(models.Model):
    """How one stretch of a conversation changed a character. The persona itself never changes."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="growth", db_index=False)
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="growth")
    start = models.PositiveIntegerField(help_text="The position at which the stretch begins.")
    text = models.TextField(blank=True, help_text="Empty if the stretch changed nothing.")
    by_model = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "growth"
        constraints = (
            models.UniqueConstraint(fields=["thread", "start"], name="one_growth_per_stretch"),
        )

    def __str__(self) -> str:
        return self.text
