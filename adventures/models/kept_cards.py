from django.db import models

from memory.models.mentions import KEY_LENGTH

KEPT_TEXT_LIMIT = 2_000


class NameChoice(models.Model):
    """What the player chose for one name: about its kept card, and its offer as a character."""

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="name_choices", db_index=False
    )
    key = models.CharField(max_length=KEY_LENGTH, help_text="That of the name's mentions.")
    text = models.TextField(blank=True, max_length=KEPT_TEXT_LIMIT, help_text="The player's own.")
    pinned = models.BooleanField(default=False, help_text="Sent whether or not the name comes up.")
    enabled = models.BooleanField(default=True)
    dismissed = models.BooleanField(default=False, help_text="Not to be offered as a character.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "key"], name="one_choice_per_name"),
        )

    def __str__(self) -> str:
        return self.key
