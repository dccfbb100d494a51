from django.db import models
from django.utils import timezone

from turns.models.log import Conversation, Turn
from turns.models.players import Player


class Attempt(models.Model):
    """One try at answering an action, held under a lease by the process that writes it."""

    class Status(models.TextChoices):
        WRITING = "writing"
        DONE = "done"
        FAILED = "failed"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="attempts")
    player = models.ForeignKey(Player, models.CASCADE, related_name="+")
    action = models.ForeignKey(Turn, models.CASCADE, related_name="attempts")
    replaces = models.ForeignKey(
        Turn,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The reply that comes back if this retry fails.",
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.WRITING)
    leased_until = models.DateTimeField()
    stop_requested = models.BooleanField(default=False)
    failure = models.CharField(max_length=40, blank=True)
    detail = models.TextField(blank=True)

    # True if no other reply was being written when this one began, so it need not wait its turn.
    is_first = False
    # True if its action was stored by an earlier request.
    is_retry = False

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["conversation", "player"],
                condition=models.Q(status="writing"),
                name="one_reply_at_a_time",
            ),
        )
        indexes = (models.Index(fields=["status", "conversation"]),)

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class PromptBundle(models.Model):
    """The prompts of several replies, compressed together.

    Whoever deletes or rewrites a record must prune its bundle, unless the conversation goes too.
    """

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    size = models.PositiveSmallIntegerField(help_text="How many prompts it holds.")
    compressed = models.BinaryField(help_text="A line of JSON for each, compressed with xz.")

    def __str__(self) -> str:
        return f"Bundle of {self.size} prompts"


class PromptRecord(models.Model):
    """What was sent to the model for one reply."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="prompt")
    packed = models.BinaryField(help_text="JSON, compressed with zlib.")
    # Once it is in a bundle, on that line, `packed` is empty.
    bundle = models.ForeignKey(
        PromptBundle, models.CASCADE, null=True, blank=True, related_name="records"
    )
    line = models.PositiveSmallIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Prompt of turn {self.turn_id}"


class ModelCall(models.Model):
    """The tokens that one call used. Undo doesn't give them back."""

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="calls", db_index=False
    )
    player = models.ForeignKey(Player, models.SET_NULL, null=True, blank=True, related_name="+")
    purpose = models.CharField(max_length=20)
    model = models.TextField()
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cached_tokens = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=["adventure", "purpose", "at"]),)

    def __str__(self) -> str:
        return f"{self.purpose} by {self.model}"
