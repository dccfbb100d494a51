from django.conf import settings
from django.db import models

from turns.models.players import APPEARANCE_LENGTH, NAME_LENGTH


class Profile(models.Model):
    """Someone that an account likes to play as. An adventure takes a copy."""

    FIELDS = ("name", "pronouns", "appearance")

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="profiles")
    name = models.CharField(max_length=NAME_LENGTH)
    pronouns = models.CharField(max_length=NAME_LENGTH, blank=True)
    appearance = models.TextField(
        max_length=APPEARANCE_LENGTH, blank=True, help_text="What anyone in the room would see."
    )

    class Meta:
        ordering = ("name", "pk")

    def __str__(self) -> str:
        return f"{self.name} ({self.pronouns})" if self.pronouns else self.name
