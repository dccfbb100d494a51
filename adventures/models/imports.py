"""What an import stores beside its rows: its batch, and the fields that Hearsay has no use for."""

from django.db import models

from turns.models import Conversation, Turn
from turns.models.players import NAME_LENGTH

DIGEST_LENGTH = 64


class Batch(models.Model):
    """What one import brought to a world. Its cards come into sight, or leave it, all at once."""

    world = models.ForeignKey("adventures.World", models.CASCADE, related_name="+")
    hidden = models.BooleanField(default=True, help_text="Being written, or being deleted.")
    file_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    digest = models.CharField(max_length=DIGEST_LENGTH, blank=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.file_name


class Remainder(models.Model):
    """What an imported chat held besides its words, such as a model's name. Kept for export."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="remainders")
    turn = models.ForeignKey(
        Turn,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty for what the file said of the whole chat.",
    )
    fields = models.JSONField()

    def __str__(self) -> str:
        return f"Remainder {self.pk}"
