from django.db import models


class Tally(models.Model):
    """A running total that every process adds to. There is one for each series and bucket."""

    metric = models.CharField(max_length=100)
    labels = models.TextField(help_text="The labels' values, as a JSON list.")
    part = models.CharField(max_length=20, help_text="`sum`, or a bucket's upper bound.")
    value = models.FloatField(default=0)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["metric", "labels", "part"], name="one_tally_per_part"),
        )

    def __str__(self) -> str:
        return f"{self.metric}{self.labels} {self.part}"
