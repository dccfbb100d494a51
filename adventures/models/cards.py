from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from adventures.models.imports import Batch
from adventures.models.worlds import World
from adventures.state.patches import validate_conditions
from memory.placement import DEFAULT_DEPTH, DEPTH_LIMIT, Position, Role
from personas.models.history import AuthoredHistory
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

KEYS_LIMIT = 200
KEY_LENGTH = 1_000
SCAN_DEPTH_LIMIT = 200
SCAN_CHARACTERS_LIMIT = 10_000
TIMER_TURNS_LIMIT = 10_000


def validate_keys(keys: object) -> None:
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise ValidationError("Give a list of words or phrases.")
    if len(keys) > KEYS_LIMIT or any(len(key) > KEY_LENGTH for key in keys):
        raise ValidationError(f"Give at most {KEYS_LIMIT} keys of {KEY_LENGTH} characters each.")


def count_turns(help_text: str) -> "models.PositiveSmallIntegerField[int, int]":
    return models.PositiveSmallIntegerField(
        default=0, validators=[MaxValueValidator(TIMER_TURNS_LIMIT)], help_text=help_text
    )


class VisibleCards(models.Manager["Card"]):
    def get_queryset(self) -> models.QuerySet["Card"]:
        return super().get_queryset().exclude(batch__in=Batch.objects.filter(hidden=True))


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
    type = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="Such as: character, location."
    )
    notes = models.TextField(
        blank=True, max_length=TURN_TEXT_LIMIT, help_text="The model never sees them."
    )
    keys = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_keys],
        help_text="Words, phrases, or regular expressions written as /pattern/flags.",
    )
    case_sensitive = models.BooleanField(default=False)
    match_inside_words = models.BooleanField(
        default=False, help_text='As in AI Dungeon: the key "cat" is found in "scatter".'
    )
    phrases_inside_words = models.BooleanField(
        default=False,
        help_text="As in SillyTavern: a phrase, or a key in a non-Latin script, is found in words.",
    )
    wildcards = models.BooleanField(
        default=False, help_text="In a key, * stands for any letters and ? for one."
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
    scan_characters = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(SCAN_CHARACTERS_LIMIT)],
        help_text="How many of the latest characters are searched, in place of turns.",
    )
    priority = models.IntegerField(default=0, help_text="The lowest are dropped first.")
    order = models.IntegerField(default=100, help_text="The highest come last in the prompt.")
    prompt_position = models.CharField(
        "position", max_length=20, choices=Position, default=Position.LORE, blank=True
    )
    prompt_depth = models.PositiveSmallIntegerField(
        "depth",
        default=DEFAULT_DEPTH,
        validators=[MaxValueValidator(DEPTH_LIMIT)],
        help_text="In the story, how many turns come after it.",
    )
    prompt_role = models.CharField(
        "role",
        max_length=10,
        choices=Role,
        default=Role.SYSTEM,
        help_text="In the story, what it is sent as.",
    )
    inclusion_group = models.CharField(
        max_length=KEY_LENGTH,
        blank=True,
        help_text="Only one card of a group fires at a time. Put commas between groups.",
    )
    group_override = models.BooleanField(
        default=False, help_text="It wins in its group. Of several, the highest order does."
    )
    group_weight = models.PositiveIntegerField(
        default=100, help_text="Its share of the chance to win in its group."
    )
    group_scoring = models.BooleanField(
        default=False, help_text="It gives way to a card of its group that has more keys present."
    )
    probability = models.PositiveSmallIntegerField(
        default=100,
        validators=[MaxValueValidator(100)],
        help_text="The chance, in percent, that it fires when it could.",
    )
    sticky = count_turns("For how many turns it stays after it fired.")
    cooldown = count_turns("For how many turns after that it can't fire again.")
    delay = count_turns("How many turns a conversation must have before it can fire.")
    fires_others = models.BooleanField(
        default=False, help_text="Its own text is searched for the keys of other cards."
    )
    exclude_recursion = models.BooleanField(
        default=False, help_text="The text of other cards never fires it."
    )
    delay_until_recursion = models.PositiveSmallIntegerField(
        default=0,
        help_text="Above 0, it waits until a card fires others.",
    )
    known_to = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_keys],
        help_text='Slugs of personas, and "narrator". With none, it is common knowledge.',
    )
    requires = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_conditions],
        help_text="It is sent only while the game state is like this.",
    )
    extras = models.JSONField(
        default=dict, blank=True, help_text="What an imported file also held. Kept for export."
    )
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, editable=False, related_name="+")
    # Cached decks are checked against this, so a bulk update must set it too.
    updated_at = models.DateTimeField(auto_now=True)

    objects = VisibleCards()
    with_hidden = models.Manager["Card"]()
    history = AuthoredHistory(excluded_fields=["adventure", "replaces", "extras", "updated_at"])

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
        return bool((self.known_to or self.requires) and self.world_id)
