from django.db import models

from turns.audience import AUDIENCE_LENGTH, EVERYONE
from turns.models import Player, Turn

# The depth of what is changed by hand in a story that has no turn yet.
BEFORE_THE_STORY = -1


class Rulebook(models.Model):
    """A world's definition of its state as an adventure began, safe from later edits."""

    adventure = models.OneToOneField("Adventure", models.CASCADE, related_name="rulebook")
    # JSON kept as text, because jsonb would reorder the stats.
    definition = models.TextField()

    def __str__(self) -> str:
        return f"Rulebook of {self.adventure_id}"


class Step(models.Model):
    """Changes that were asked for at a turn, with what came of them and the state they left."""

    # The order of play. What a turn's words did comes before corrections to it.
    ORDER = ("depth", "manual", "pk")

    adventure = models.ForeignKey("Adventure", models.CASCADE, related_name="steps")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="steps")
    player = models.ForeignKey(Player, models.CASCADE, null=True, blank=True, related_name="steps")
    manual = models.BooleanField(default=False, help_text="Not derived from the turn's words.")
    revision = models.PositiveIntegerField(default=1, help_text="Of the words it derives from.")
    changes = models.JSONField(default=list)
    roll = models.JSONField(null=True, blank=True)
    firing = models.OneToOneField(
        "Firing", models.CASCADE, null=True, blank=True, related_name="step"
    )
    # Its player, if a secret of theirs fired the trigger.
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)

    # Copied from the turn, so that one index finds the newest step that counts.
    depth = models.IntegerField(default=BEFORE_THE_STORY)
    active = models.BooleanField(default=True)

    # Worked out again whenever an earlier step changes. Text, because jsonb would reorder keys.
    outcomes = models.JSONField(default=list)
    shared = models.TextField()
    sheet = models.TextField()
    private = models.TextField(blank=True, default="", help_text="What only its player sees.")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["turn"], condition=models.Q(manual=False), name="one_derived_step"
            ),
        )
        indexes = (
            models.Index(
                fields=["adventure", "depth", "manual", "id"],
                condition=models.Q(active=True),
                name="steps_that_count",
            ),
            models.Index(
                fields=["player", "depth", "manual", "id"],
                condition=models.Q(active=True),
                name="steps_of_a_player",
            ),
        )

    def __str__(self) -> str:
        return f"Step at turn {self.depth}"
