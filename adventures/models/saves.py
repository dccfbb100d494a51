"""What a game keeps beside its adventure: its name, its save slots, and a record of each load."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from turns.models.players import NAME_LENGTH


class NamedGame(models.Model):
    """The world and the adventure that an account's game finds by its name at each start."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)
    world = models.ForeignKey("adventures.World", models.CASCADE, related_name="+")
    adventure = models.ForeignKey(
        "adventures.Adventure", models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        constraints = (models.UniqueConstraint(fields=["owner", "name"], name="one_game_per_name"),)

    def __str__(self) -> str:
        return self.name


class SaveSlot(models.Model):
    """An adventure as it was when it was saved, kept as a hidden fork."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="slots")
    name = models.CharField(max_length=NAME_LENGTH)
    copy = models.OneToOneField("adventures.Adventure", models.CASCADE, related_name="slot")
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "name"], name="one_slot_per_name"),
        )

    def __str__(self) -> str:
        return self.name


class LoadEvent(models.Model):
    """A slot was loaded. Games read these in order."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="loads")
    name = models.CharField(max_length=NAME_LENGTH)
    at = models.DateTimeField(default=timezone.now)
    # What a load brings back has new ids, up to these, and yet is no news.
    last_turn_id = models.BigIntegerField()
    last_rumor_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Load of {self.name}"
