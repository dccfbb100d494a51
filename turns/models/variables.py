from django.db import models

from prose.variables import NAME_LIMIT
from turns.audience import AUDIENCE_LENGTH, EVERYONE
from turns.models.log import Conversation, Turn


class Variable(models.Model):
    """One change of a variable. Its value is that of its newest row whose turn is on the path."""

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="+", db_index=False
    )
    conversation = models.ForeignKey(
        Conversation,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty for a variable of the whole adventure.",
    )
    turn = models.ForeignKey(
        Turn,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty for a value that came with an imported chat.",
    )
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    name = models.CharField(max_length=NAME_LIMIT)
    value = models.TextField(blank=True)

    class Meta:
        indexes = (
            models.Index(
                fields=["adventure", "conversation", "audience", "name", "id"],
                name="newest_of_a_variable",
            ),
        )

    def __str__(self) -> str:
        return self.name
