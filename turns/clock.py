"""Which clock a world runs on, and what time it is for a player."""

from datetime import datetime
from uuid import UUID

from django.apps import apps
from django.db import models

from turns.models import Player
from turns.time_zones import convert_time, get_zone


class Clock(models.TextChoices):
    REAL = "real", "The real calendar"
    STORY = "story", "Story time"


def find_local_time(at: datetime, adventure_id: UUID, player_id: int | None) -> datetime | None:
    """Return that moment in the player's time zone, or None if the world runs on story time."""
    zone = Player.objects.filter(pk=player_id or 0).values("time_zone")
    adventures = apps.get_model("adventures", "Adventure").objects
    real = adventures.filter(pk=adventure_id, world__clock=Clock.REAL)
    for name in real.values_list(models.Subquery(zone), flat=True):
        return convert_time(at, get_zone(name))
    return None
