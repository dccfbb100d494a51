"""The pictures of a world's places."""

from django.db import models

from personas.models.personas import VERSION_LENGTH
from turns.models.players import NAME_LENGTH


class Backdrop(models.Model):
    """The picture behind the story while it is at one place."""

    world = models.ForeignKey("adventures.World", models.CASCADE, related_name="backdrops")
    place = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="With none, it is for every other place."
    )
    image = models.BinaryField()
    version = models.CharField(max_length=VERSION_LENGTH, help_text="Changes with the image.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["world", "place"], name="one_backdrop_per_place"),
        )

    def __str__(self) -> str:
        return self.place or "Everywhere else"
