from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from memory.models import Mind
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

SLUG_LENGTH = 100
TRAIT_LENGTH = 1_000
FROM_0_TO_1 = [MinValueValidator(0), MaxValueValidator(1)]


class Persona(models.Model):
    """A character as authored."""

    world = models.ForeignKey("adventures.World", models.CASCADE, related_name="personas")
    slug = models.SlugField(max_length=SLUG_LENGTH, allow_unicode=True)
    name = models.CharField(max_length=NAME_LENGTH)
    archetype = models.CharField(max_length=TRAIT_LENGTH, help_text="Such as: wary innkeeper.")
    attachment_style = models.CharField(
        max_length=TRAIT_LENGTH, blank=True, help_text="Secure, anxious, avoidant or fearful."
    )
    stubbornness = models.FloatField(default=0.5, validators=FROM_0_TO_1, help_text="From 0 to 1.")
    tone = models.CharField(max_length=TRAIT_LENGTH, blank=True, help_text="How they speak.")
    description = models.TextField(max_length=TURN_TEXT_LIMIT, blank=True)

    locked = models.BooleanField(default=False, help_text="Only its creator can change it.")
    locked_at = models.DateTimeField(null=True, blank=True, editable=False)
    locked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        editable=False,
        related_name="+",
    )

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["world", "slug"], name="one_persona_per_slug"),
        )

    def __str__(self) -> str:
        return self.name


class Character(models.Model):
    """A persona alive in one adventure, with a mind of its own."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="characters")
    persona = models.ForeignKey(Persona, models.RESTRICT, related_name="characters")
    mind = models.OneToOneField(Mind, models.CASCADE, related_name="character")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "persona"], name="one_life_per_adventure"),
        )

    def __str__(self) -> str:
        return str(self.persona)
