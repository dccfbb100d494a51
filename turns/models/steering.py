from django.core.validators import MaxValueValidator
from django.db import models

from turns.audience import AUDIENCE_LENGTH
from turns.models.log import Conversation, Turn
from turns.models.players import Player

DIRECTION_LENGTH = 1_000
MOST_DIRECTED_TURNS = 50


class StandingDirection(models.Model):
    """What a player wants of the replies to their next few actions.

    The newest whose `after` is on the path stands. One with no text has cleared those before it.
    """

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="directions")
    player = models.ForeignKey(Player, models.CASCADE, related_name="+")
    # The player's own, which keeps it out of anyone else's fork or archive.
    audience = models.CharField(max_length=AUDIENCE_LENGTH)
    after = models.ForeignKey(
        Turn,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="The player's last action when they gave it.",
    )
    text = models.TextField(blank=True, max_length=DIRECTION_LENGTH)
    turns = models.PositiveSmallIntegerField(validators=[MaxValueValidator(MOST_DIRECTED_TURNS)])

    def __str__(self) -> str:
        return f"Direction {self.pk}"
