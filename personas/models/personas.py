"""Personas as authored, with their links, portraits and sprites."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from memory.placement import DEFAULT_DEPTH, DEPTH_LIMIT, Role
from personas.models.history import AuthoredHistory
from turns.models.log import NARRATOR, TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

SLUG_LENGTH = 100
TRAIT_LENGTH = 1_000
GREETINGS_LIMIT = 200
USUAL_TALKATIVENESS = 0.5
FROM_0_TO_1 = [MinValueValidator(0), MaxValueValidator(1)]
# Stands for the narrator wherever personas are listed by slug.
NARRATOR_SLUG = NARRATOR.lower()


VERSION_LENGTH = 16


def long_text(help_text: str) -> "models.TextField[str, str]":
    return models.TextField(blank=True, max_length=TURN_TEXT_LIMIT, help_text=help_text)


def split_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def validate_slug(slug: str) -> None:
    if slug.lower() == NARRATOR_SLUG:
        raise ValidationError("That name is the narrator's.")


def validate_greetings(greetings: object) -> None:
    if not isinstance(greetings, list) or not all(isinstance(each, str) for each in greetings):
        raise ValidationError("Give a list of texts.")
    if len(greetings) > GREETINGS_LIMIT or any(len(each) > TURN_TEXT_LIMIT for each in greetings):
        raise ValidationError(
            f"Give at most {GREETINGS_LIMIT} greetings of {TURN_TEXT_LIMIT:,} characters each."
        )


class Persona(models.Model):
    """A character as authored: by a creator in a world, or by a player in one adventure."""

    # The fields that a lock freezes.
    TRAITS = (
        *("name", "archetype", "attachment_style", "stubbornness", "discretion", "tone"),
        *("description", "example_lines", "greeting", "goals", "private_knowledge", "gossip"),
        *("never_say", "fallback_line", "personality", "scenario", "nickname"),
        *("system_prompt", "post_history_instructions", "note", "note_depth", "note_role"),
    )
    HELD_BY_LOCK = (*TRAITS, "alternate_greetings")

    world = models.ForeignKey(
        "adventures.World", models.CASCADE, null=True, blank=True, related_name="personas"
    )
    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, null=True, blank=True, related_name="personas"
    )
    slug = models.SlugField(max_length=SLUG_LENGTH, allow_unicode=True, validators=[validate_slug])
    name = models.CharField(max_length=NAME_LENGTH)
    archetype = models.CharField(max_length=TRAIT_LENGTH, help_text="Such as: wary innkeeper.")
    attachment_style = models.CharField(
        max_length=TRAIT_LENGTH, blank=True, help_text="Secure, anxious, avoidant or fearful."
    )
    stubbornness = models.FloatField(
        default=0.5, validators=FROM_0_TO_1, help_text="From 0 to 1. It slows trust and mood."
    )
    discretion = models.FloatField(
        default=0.5, validators=FROM_0_TO_1, help_text="From 0 to 1. At 1 a promise always holds."
    )
    talkativeness = models.FloatField(
        default=USUAL_TALKATIVENESS,
        validators=FROM_0_TO_1,
        help_text="From 0 to 1. How readily they answer a line to nobody in a group.",
    )
    tone = models.CharField(max_length=TRAIT_LENGTH, blank=True, help_text="How they speak.")
    description = long_text("Who they are, as anyone could tell.")
    personality = long_text("What they are like.")
    scenario = long_text("The circumstances in which they meet a player.")
    system_prompt = long_text("Sent in place of the usual rules, which {{original}} brings back.")
    post_history_instructions = long_text("Sent last of all, where it weighs the most.")
    note = long_text("A reminder that is sent among the latest turns, such as how they behave.")
    note_depth = models.PositiveSmallIntegerField(
        default=DEFAULT_DEPTH,
        validators=[MaxValueValidator(DEPTH_LIMIT)],
        help_text="How many turns come after the note.",
    )
    note_role = models.CharField(
        max_length=10, choices=Role, default=Role.SYSTEM, help_text="What the note is sent as."
    )
    nickname = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="What {{char}} stands for, if not the name."
    )
    example_lines = long_text("Things that they might say, one to a line.")
    greeting = long_text("What they say when a player first opens a chat.")
    alternate_greetings = models.JSONField(
        default=list,
        blank=True,
        validators=[validate_greetings],
        help_text="Other greetings, which a player can page through.",
    )
    goals = long_text("What they want, one to a line. Hidden from players.")
    private_knowledge = long_text("What only they know, and keep to themselves. One to a line.")
    gossip = long_text("What only they know, but pass on along their links. One to a line.")
    never_say = long_text("Words and phrases that they never use, one to a line.")
    fallback_line = models.CharField(
        max_length=TRAIT_LENGTH, blank=True, help_text="Said when no reply of theirs can be had."
    )
    place = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="With none, they are in every scene."
    )
    pinned = models.BooleanField(default=False, help_text="They never leave their place to visit.")
    extras = models.JSONField(
        default=dict, blank=True, help_text="What an imported file also held. Kept for export."
    )

    locked = models.BooleanField(default=False, help_text="Play never changes who they are.")
    locked_at = models.DateTimeField(null=True, blank=True, editable=False)
    locked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        editable=False,
        related_name="+",
    )
    history = AuthoredHistory(excluded_fields=["adventure", "extras", "locked_at", "locked_by"])

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["world", "slug"], name="one_persona_per_slug"),
            models.UniqueConstraint(fields=["adventure", "slug"], name="one_own_persona_per_slug"),
            models.CheckConstraint(
                condition=models.Q(world__isnull=True) ^ models.Q(adventure__isnull=True),
                name="persona_has_one_home",
                violation_error_message="A persona belongs to either a world or an adventure.",
            ),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def regex_scripts(self) -> list[object]:
        """They are kept in `extras`, at the place where a character card has them."""
        extensions = self.extras.get("extensions") if isinstance(self.extras, dict) else None
        scripts = extensions.get("regex_scripts") if isinstance(extensions, dict) else None
        return scripts if isinstance(scripts, list) else []

    @regex_scripts.setter
    def regex_scripts(self, scripts: list[object]) -> None:
        if scripts != self.regex_scripts:
            extras = self.extras if isinstance(self.extras, dict) else {}
            others = found if isinstance(found := extras.get("extensions"), dict) else {}
            self.extras = extras | {"extensions": others | {"regex_scripts": scripts}}


class Link(models.Model):
    """A one-way connection between two personas, along which gossip runs."""

    teller = models.ForeignKey(Persona, models.CASCADE, related_name="links")
    hearer = models.ForeignKey(Persona, models.CASCADE, related_name="incoming_links")
    relationship = models.CharField(max_length=TRAIT_LENGTH, blank=True)
    leak_chance = models.FloatField(validators=FROM_0_TO_1, help_text="From 0 to 1.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["teller", "hearer"], name="one_link_each_way"),
            models.CheckConstraint(
                condition=~models.Q(teller=models.F("hearer")),
                name="no_link_to_oneself",
                violation_error_message="A persona can't be linked to itself.",
            ),
        )

    def __str__(self) -> str:
        return f"{self.teller} → {self.hearer}"


class Portrait(models.Model):
    """A persona's picture. It has a table to itself so that personas load without it."""

    persona = models.OneToOneField(
        Persona, models.CASCADE, primary_key=True, related_name="portrait"
    )
    image = models.BinaryField()
    version = models.CharField(max_length=VERSION_LENGTH, help_text="Changes with the image.")

    def __str__(self) -> str:
        return f"Portrait of {self.persona}"


class Sprite(models.Model):
    """A persona's picture for one emote."""

    persona = models.ForeignKey(Persona, models.CASCADE, related_name="sprites")
    emote = models.CharField(max_length=NAME_LENGTH)
    image = models.BinaryField()
    version = models.CharField(max_length=VERSION_LENGTH, help_text="Changes with the image.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["persona", "emote"], name="one_sprite_per_emote"),
        )

    def __str__(self) -> str:
        return self.emote
