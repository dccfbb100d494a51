"""A character in one adventure, with its feelings, growth, lock breaches and group chats."""

from django.db import models
from django.utils import timezone

from memory.models import Memory, Mind, Thread
from memory.models.notes import MATTER_LENGTH
from personas.models.personas import Persona
from turns.audience import AUDIENCE_LENGTH
from turns.models import Conversation, Group, Player, Provenance
from turns.models.players import NAME_LENGTH

MOOD_LENGTH = 40


class Character(models.Model):
    """A persona alive in one adventure, with a mind of its own."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="characters")
    persona = models.ForeignKey(Persona, models.RESTRICT, related_name="characters")
    mind = models.OneToOneField(Mind, models.CASCADE, related_name="character")
    # Null follows the persona, whereas an empty place is everywhere.
    moved_to = models.CharField(max_length=NAME_LENGTH, null=True, blank=True)  # noqa: DJ001
    skipped_seconds = models.FloatField(default=0, help_text="How far a game has put its clock on.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "persona"], name="one_life_per_adventure"),
        )

    def __str__(self) -> str:
        return str(self.persona)

    @property
    def place(self) -> str:
        return self.persona.place if self.moved_to is None else self.moved_to

    def read_clock(self) -> float:
        return timezone.now().timestamp() + self.skipped_seconds


class Feeling(models.Model):
    """One shift in a character's trust and mood. Those that count add up to how it feels."""

    character = models.ForeignKey(Character, models.CASCADE, related_name="feelings")
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="feeling")
    audience = models.CharField(max_length=AUDIENCE_LENGTH)
    player = models.ForeignKey(Player, models.CASCADE, null=True, blank=True, related_name="+")
    toward = models.ForeignKey(
        Character,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="If no player.",
    )
    memory = models.ForeignKey(
        Memory, models.CASCADE, null=True, blank=True, related_name="+", help_text="Its cause."
    )
    # `trust.recount` works the shift out from one of the next two. Without either it is fixed.
    trust_shift = models.FloatField(default=0)
    felt = models.FloatField(null=True, blank=True, help_text="The warmth that got through.")
    trust_set = models.FloatField(null=True, blank=True, help_text="The trust, as set by hand.")
    cheer = models.FloatField(default=0, help_text="What it does to the mood.")
    spirits = models.FloatField(null=True, blank=True, help_text="From -1 to 1, with a set mood.")
    mood = models.CharField(max_length=MOOD_LENGTH, blank=True, help_text="If it sets the mood.")
    matter = models.CharField(
        max_length=MATTER_LENGTH, blank=True, help_text="That of a deed that was only heard of."
    )
    heeded = models.BooleanField(default=True, help_text="Off while that deed isn't believed.")

    class Meta:
        indexes = (models.Index(fields=["character", "audience"]),)

    def __str__(self) -> str:
        return self.mood or f"Trust {self.trust_shift:+.2f}"


class Breach(models.Model):
    """A reply that broke character, and so was never stored as story."""

    class Rule(models.TextChoices):
        ASSISTANT = "assistant", "spoke as an assistant"
        INSTRUCTIONS = "instructions", "recited its instructions"
        PLAYER = "player", "spoke for the player"
        OTHER_SPEAKER = "other", "spoke only as someone else"
        NEVER_SAY = "never_say", "said what it never says"

    character = models.ForeignKey(Character, models.CASCADE, related_name="breaches")
    player = models.ForeignKey(Player, models.CASCADE, related_name="+")
    rule = models.CharField(max_length=20, choices=Rule)
    evidence = models.TextField(help_text="The words that broke the rule.")
    text = models.TextField()
    fell_back = models.BooleanField(help_text="The fallback line was said in its place.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "breaches"

    def __str__(self) -> str:
        return f"{self.character} {self.get_rule_display()}"


class Growth(models.Model):
    """How one stretch of a conversation changed a character. The persona itself never changes."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="growth", db_index=False)
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="growth")
    start = models.PositiveIntegerField(help_text="The position at which the stretch begins.")
    text = models.TextField(blank=True, help_text="Empty if the stretch changed nothing.")
    by_model = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "growth"
        constraints = (
            models.UniqueConstraint(fields=["thread", "start"], name="one_growth_per_stretch"),
        )

    def __str__(self) -> str:
        return self.text


class GroupChat(models.Model):
    """A group's one transcript, which all its players read and all its characters witness."""

    group = models.OneToOneField(Group, models.CASCADE, related_name="chat")
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="group_chat")
    name = models.CharField(max_length=NAME_LENGTH)
    named_by = models.ForeignKey(Player, models.SET_NULL, null=True, blank=True, related_name="+")
    characters = models.ManyToManyField(Character, related_name="group_chats")

    def __str__(self) -> str:
        return self.name
