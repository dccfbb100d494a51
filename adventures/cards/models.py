from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from adventures.worlds.models import World
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

KEYS_LIMIT = 200
SCAN_DEPTH_LIMIT = 200


def validate_keys(keys: object) -> None:
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise ValidationError("Give a list of words or phrases.")
    if len(keys) > KEYS_LIMIT or any(len(key) > NAME_LENGTH for key in keys):
        raise ValidationError(f"Give at most {KEYS_LIMIT} keys of {NAME_LENGTH} characters each.")


class Card(models.Model):
    """A piece of lore that enters the prompt when one of its keys comes up."""

    class Logic(models.TextChoices):
        ANY = "any", "at least one is there"
        ALL = "all", "all are there"
        NOT_ANY = "not_any", "none is there"
        NOT_ALL = "not_all", "not all are there"

    world = models.ForeignKey(World, models.CASCADE, null=True, blank=True, related_name="cards")
    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, null=True, blank=True, related_name="cards"
    )
    replaces = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The world's card that this one stands in for, in its adventure.",
    )
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    text = models.TextField(max_length=TURN_TEXT_LIMIT)
    keys = models.JSONField(
        default=list, blank=True, validators=[validate_keys], help_text="Whole words, in any case."
    )
    enabled = models.BooleanField(default=True)
    always_on = models.BooleanField(default=False, help_text="Sent in every prompt.")
    secondary_keys = models.JSONField(default=list, blank=True, validators=[validate_keys])
    secondary_logic = models.CharField(
        max_length=10,
        choices=Logic,
        default=Logic.ANY,
        help_text="What must hold of the secondary keys, if there are any, for the card to fire.",
    )
    scan_depth = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(SCAN_DEPTH_LIMIT)],
        help_text="How many of the latest turns are searched for keys.",
    )
    priority = models.IntegerField(default=0, help_text="The lowest are dropped first.")
    fires_others = models.BooleanField(
        default=False, help_text="Its own text is searched for the keys of other cards."
    )
    known_to = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_keys],
        help_text='Slugs of personas, and "narrator". With none, it is common knowledge.',
    )
    # Cached decks are checked against this, so a bulk update must set it too.
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = (
            models.CheckConstraint(
                condition=models.Q(world__isnull=True) ^ models.Q(adventure__isnull=True),
                name="card_has_one_home",
                violation_error_message="A card belongs to either a world or an adventure.",
            ),
        )
        indexes = (models.Index(fields=["world", "updated_at"]),)

    def __str__(self) -> str:
        return self.title or ", ".join(self.keys) or self.text[:40]

    @property
    def is_secret(self) -> bool:
        """Whether only its world's creator may read it."""
        return bool(self.known_to and self.world_id)
