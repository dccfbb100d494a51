from django.db import models

from turns.models import Turn


class Remainder(models.Model):
    """What an imported message held besides its words, such as a model's name. Kept for export."""

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="remainder")
    fields = models.JSONField()

    def __str__(self) -> str:
        return f"Remainder of {self.turn}"
