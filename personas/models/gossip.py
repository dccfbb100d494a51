from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from memory.models import Memory
from memory.models.notes import MATTER_LENGTH
from personas.models.characters import Character
from turns.models import Player

MOST_HOPS = 20
MOST_TURNS_PER_HOP = 1_000
CONFIDENCE_KEPT_PER_HOP = 0.8


class Grapevine(models.Model):
    """How rumors travel in one world. A world without one has these defaults."""

    class Pace(models.TextChoices):
        AT_ONCE = "at_once", "At once"
        TURNS = "turns", "A number of turns a hop"
        MEETING = "meeting", "When the two are in one place"

    world = models.OneToOneField("adventures.World", models.CASCADE, related_name="gossip")
    max_hops = models.PositiveSmallIntegerField(
        default=3,
        validators=[MaxValueValidator(MOST_HOPS)],
        help_text="How many times in a row a rumor is passed on. At 0 nobody gossips.",
    )
    pace = models.CharField(max_length=10, choices=Pace, default=Pace.AT_ONCE)
    turns_per_hop = models.PositiveSmallIntegerField(
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_TURNS_PER_HOP)],
        help_text="At that pace, how many actions and observed events a hop takes.",
    )
    crosses_players = models.BooleanField(
        default=False, help_text="What one player confides may be repeated to the others."
    )

    class Meta:
        verbose_name = verbose_name_plural = "gossip"

    def __str__(self) -> str:
        return f"Gossip in {self.world}"


class Rumor(models.Model):
    """One character's knowledge of a piece of news: how it came, and who has yet to be told."""

    class Stage(models.TextChoices):
        DUE = "due"
        AWAITS_TURNS = "turns"
        AWAITS_MEETING = "meeting"
        # Only a promise keeps it from those who are left.
        HUSHED = "hushed"
        SPENT = "spent"

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="rumors", db_index=False
    )
    # Shared by all who have this news, and what every roll for it is made from.
    seed = models.UUIDField(default=uuid4, editable=False)
    character = models.ForeignKey(Character, models.CASCADE, related_name="rumors")
    memory = models.OneToOneField(Memory, models.CASCADE, related_name="rumor")
    first_hand = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    player = models.ForeignKey(
        Player, models.CASCADE, null=True, blank=True, related_name="+", help_text="Whom it is of."
    )
    line = models.TextField(blank=True, help_text="The persona's line of gossip that it began as.")
    chain = models.JSONField(default=list, help_text="Each teller so far, as {slug, name}.")
    hops = models.PositiveSmallIntegerField(default=0)
    claims = models.JSONField(
        default=list, blank=True, help_text="The topics of the first-hand claims that it tells."
    )
    # An authored line has no claim to hold these.
    matter = models.CharField(max_length=MATTER_LENGTH, blank=True)
    against = models.BooleanField(default=False)

    untold = models.JSONField(default=dict, help_text="The chance of each link that leaks it.")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.DUE)
    heard_at_turn = models.PositiveIntegerField(null=True, blank=True)
    promise = models.ForeignKey(
        Memory, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    # Changes whenever the row is requeued, so that a job in progress can't mark it as handled.
    ticket = models.UUIDField(default=uuid4, editable=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["seed", "character"], name="heard_once"),)
        indexes = (
            models.Index(fields=["adventure", "stage", "heard_at_turn"]),
            models.Index(
                fields=["promise"],
                condition=models.Q(promise__isnull=False),
                name="promised_rumors",
            ),
        )

    def __str__(self) -> str:
        return f"Rumor {self.pk}"

    @property
    def confidence(self) -> float:
        return round(CONFIDENCE_KEPT_PER_HOP**self.hops, 2)

    @property
    def teller_slug(self) -> str | None:
        return self.chain[-1]["slug"] if self.hops else None
