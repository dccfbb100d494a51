from django.db import models

from turns.models.log import Turn


class Provenance(models.Model):
    """Where one derived row came from, and whether it still counts."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="+")
    turn = models.ForeignKey(
        Turn,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="provenances",
        help_text="The turn that the row is a copy of.",
    )
    revision = models.PositiveIntegerField(default=1)
    # Separate facts, so that redo never revives what was forgotten, and neither releases a hold.
    withdrawn = models.BooleanField(default=False, help_text="A source no longer counts.")
    forgotten = models.BooleanField(default=False)
    held = models.BooleanField(
        default=False, help_text="Not approved by a moderator. It is withdrawn for as long."
    )

    def __str__(self) -> str:
        return f"Provenance {self.pk}"

    @property
    def counts(self) -> bool:
        return not (self.withdrawn or self.forgotten)

    @property
    def is_revised(self) -> bool:
        return self.revision > 1


class Source(models.Model):
    """One derived row citing another, as that one read at the time."""

    derived = models.ForeignKey(Provenance, models.CASCADE, related_name="sources")
    cited = models.ForeignKey(Provenance, models.CASCADE, related_name="citations")
    revision = models.PositiveIntegerField()
    echo = models.BooleanField(default=False, help_text="A reply that repeats what it cites.")

    def __str__(self) -> str:
        return f"{self.derived_id} cites {self.cited_id}"
