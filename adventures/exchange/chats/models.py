from django.db import models

from turns.models import Conversation, Turn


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
