"""A world's triggers, the beliefs that match them in an adventure, and the record for games."""

from django.db import models
from django.utils import timezone

from adventures.models.cards import Card, validate_keys
from adventures.models.worlds import World
from adventures.state.patches import validate_conditions, validate_effects
from memory.models import Memory
from personas.models.history import AuthoredHistory
from personas.models.personas import SLUG_LENGTH
from turns.audience import AUDIENCE_LENGTH, EVERYONE
from turns.models import Player, Provenance, Turn
from turns.models.players import NAME_LENGTH

MOST_TRIGGERS = 500
MESSAGE_LENGTH = 2_000


class Trigger(models.Model):
    """A rule: when a character comes to believe something that the keys match, change the game."""

    class Route(models.TextChoices):
        ANY = "any", "In any way"
        PLAYER = "player", "From a player, however many passed it on"
        DIRECT = "direct", "Straight from a player"

    world = models.ForeignKey(World, models.CASCADE, related_name="triggers")
    slug = models.SlugField(max_length=SLUG_LENGTH, allow_unicode=True)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    enabled = models.BooleanField(default=True)
    npc = models.CharField(
        max_length=SLUG_LENGTH, blank=True, help_text="A persona's slug. With none, any character."
    )
    route = models.CharField(
        max_length=10, choices=Route, default=Route.ANY, help_text="How the belief must have come."
    )
    keys = models.JSONField(
        default=list,
        validators=[validate_keys],
        help_text="Words, phrases, or regular expressions written as /pattern/flags.",
    )
    secondary_keys = models.JSONField(default=list, blank=True, validators=[validate_keys])
    secondary_logic = models.CharField(
        max_length=10,
        choices=Card.Logic,
        default=Card.Logic.ANY,
        help_text="What must hold of the secondary keys, if there are any.",
    )
    case_sensitive = models.BooleanField(default=False)
    match_inside_words = models.BooleanField(
        default=False, help_text='The key "cat" is found in "scatter".'
    )
    wildcards = models.BooleanField(
        default=False, help_text="In a key, * stands for any letters and ? for one."
    )
    requires = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_conditions],
        help_text="It waits until the game state is like this.",
    )
    state = models.JSONField(
        default=dict, blank=True, validators=[validate_effects], help_text="What it changes."
    )
    text = models.TextField(
        blank=True, max_length=MESSAGE_LENGTH, help_text="What the player reads when it fires."
    )

    objects = models.Manager["Trigger"]()
    history = AuthoredHistory()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["world", "slug"], name="one_trigger_per_slug"),
        )

    def __str__(self) -> str:
        return self.title or self.slug


class Firing(models.Model):
    """A belief that matches a trigger, with the trigger as it was then.

    Several may match one trigger for the same audience. The first that counts is the one that
    stands, and only that one changes the state.
    """

    adventure = models.ForeignKey("Adventure", models.CASCADE, related_name="firings")
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="firing")
    # Everyone, or its player.
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    player = models.ForeignKey(
        Player, models.CASCADE, related_name="+", help_text="Whose sheet it reads and changes."
    )
    turn = models.ForeignKey(
        Turn,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The story's last turn when it fired. While that is undone, it lies earlier.",
    )
    source = models.ForeignKey(
        Turn,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="firings",
        help_text="The turn that the belief began with.",
    )

    memory = models.ForeignKey(
        Memory,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="How the character learned it.",
    )
    npc = models.CharField(max_length=SLUG_LENGTH)
    belief = models.TextField()
    chain = models.JSONField(default=list, help_text="Each teller's name, then the believer's.")
    secret = models.BooleanField(default=False, help_text="Tells of what a creator keeps hidden.")

    slug = models.CharField(max_length=SLUG_LENGTH)
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    text = models.TextField(blank=True)
    requires = models.JSONField(default=dict, blank=True, validators=[validate_conditions])
    state = models.JSONField(default=dict, blank=True, validators=[validate_effects])
    reads_private = models.BooleanField(
        default=False, help_text="What it requires may be met by its player's secrets."
    )

    stands = models.BooleanField(default=False)
    unsettled = models.BooleanField(default=True, help_text="`stands` may be out of date.")

    # The turn at which it lies now, and that turn's depth. They are read when it is settled.
    place_id: int | None
    depth: int

    class Meta:
        indexes = (
            models.Index(
                fields=["adventure"], condition=models.Q(unsettled=True), name="unsettled_firings"
            ),
        )

    def __str__(self) -> str:
        return self.title or self.slug


class TriggerEvent(models.Model):
    """A trigger fired or was taken back. Games read these in order."""

    adventure = models.ForeignKey("Adventure", models.CASCADE, related_name="+")
    firing = models.ForeignKey(Firing, models.SET_NULL, null=True, related_name="+")
    slug = models.CharField(max_length=SLUG_LENGTH)
    undone = models.BooleanField(default=False)
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    # Empty if it is for everyone.
    player = models.ForeignKey(Player, models.CASCADE, null=True, related_name="+")
    unaffected = models.JSONField(
        default=list, help_text="The ids of the players for whom it had fired in private."
    )
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.slug
