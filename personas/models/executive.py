"""What a character's executive keeps between ticks. Times are seconds on the character's clock."""

from django.db import models

from memory.models import Memory
from personas.models.characters import Character
from turns.audience import AUDIENCE_LENGTH, EVERYONE
from turns.models import Conversation, Player

THOUGHT_HALF_LIFE_SECONDS = 6 * 3600


class Executive(models.Model):
    """A character's tick state. Each tick locks this row, and a reply never does."""

    character = models.OneToOneField(Character, models.CASCADE, related_name="executive")
    ticks = models.PositiveBigIntegerField(default=0)
    ticked_at = models.FloatField(null=True, blank=True)
    # They name thoughts by id and hold none of their words, so forgetting leaves no trace here.
    decisions = models.JSONField(default=list, blank=True, help_text="The latest, newest first.")

    def __str__(self) -> str:
        return f"Executive of {self.character}"


class Musing(models.Model):
    """Something on a character's mind: words of its own, or one of its memories.

    It keeps no copy of a memory's words, so it follows an edit and ends with an undo.
    """

    memory = models.ForeignKey(Memory, models.CASCADE, null=True, blank=True, related_name="+")
    text = models.TextField(blank=True)
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    secret = models.BooleanField(default=False, help_text="Tells of what a creator keeps hidden.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text or f"Memory {self.memory_id}"


class Thought(Musing):
    """Something that a character may bring up: in general, or in one talk."""

    class Kind(models.TextChoices):
        MEMORY = "memory", "a memory"
        RUMOR = "rumor", "a rumor just heard"
        LEFT_OPEN = "left_open", "something left open"
        GOAL = "goal", "a goal"
        PROMISE = "promise", "a promise to keep"
        ARRIVAL = "arrival", "an arrival"
        LORE = "lore", "a piece of lore"
        TOPIC = "topic", "a topic"
        QUESTION = "question", "an open question"
        PLAN = "plan", "something to ask after"

    character = models.ForeignKey(Character, models.CASCADE, related_name="thoughts")
    talk = models.ForeignKey("Talk", models.CASCADE, null=True, blank=True, related_name="thoughts")
    kind = models.CharField(max_length=10, choices=Kind)
    weight = models.FloatField(help_text="When it arose. It halves every few hours.")
    arose_at = models.FloatField()
    spent = models.BooleanField(default=False, help_text="Said aloud, and so not to come up again.")

    class Meta:
        indexes = (models.Index(fields=["character", "audience"]),)

    def weigh(self, now: float) -> float:
        return self.weight * 0.5 ** (max(0, now - self.arose_at) / THOUGHT_HALF_LIFE_SECONDS)


class Goal(Musing):
    """Something that a character wants to do. Only one with an activity can be the active goal."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        ACTIVE = "active"
        SUSPENDED = "suspended"
        DONE = "done"

    character = models.ForeignKey(Character, models.CASCADE, related_name="goals")
    activity = models.CharField(max_length=20, blank=True)
    subject = models.CharField(max_length=200, blank=True, help_text="What to read, whom to visit.")
    priority = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    progress = models.JSONField(default=dict, blank=True, help_text="The activity's own.")

    class Meta:
        indexes = (models.Index(fields=["character", "status"]),)


class Talk(models.Model):
    """The goal of taking part in a conversation with one player."""

    character = models.ForeignKey(Character, models.CASCADE, related_name="talks")
    player = models.ForeignKey(Player, models.CASCADE, related_name="talks")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    is_open = models.BooleanField(default=True)
    heard_at = models.FloatField(help_text="When the player last spoke.")
    met_at = models.FloatField(help_text="When the player was last at hand.")
    farewell = models.BooleanField(default=False, help_text="The player's last words were one.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["character", "player"], name="one_talk"),)
        indexes = (models.Index(fields=["character", "heard_at"]),)

    def __str__(self) -> str:
        return f"{self.character} with {self.player}"


class Attention(models.Model):
    """Whether a player is present, and how many unprompted lines followed their last action."""

    player = models.OneToOneField(Player, models.CASCADE, related_name="attention")
    viewing = models.ForeignKey(
        Conversation, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    here_until = models.DateTimeField(null=True, blank=True, db_index=True)
    typing_until = models.DateTimeField(null=True, blank=True)
    speaking_until = models.DateTimeField(null=True, blank=True, help_text="A line's lease.")
    # The id of the action that this silence follows. Not a link, for that turn may be gone.
    silent_since = models.BigIntegerField(null=True, blank=True)
    lines_said = models.PositiveSmallIntegerField(default=0)
    goodbye_said = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Attention of {self.player}"
