"""Minds, their threads, and the memories and summaries in those."""

from django.db import models
from django.utils import timezone

from memory.summaries.blocks import Block
from turns.audience import AUDIENCE_LENGTH
from turns.models import Conversation, Player, Provenance, Turn
from turns.models.players import NAME_LENGTH


class Mind(models.Model):
    """Whose memory it is: a character's, or the narrator's."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="minds")
    is_narrator = models.BooleanField(default=False)
    # Rises when memories are deleted or moved, which thread versions don't show. Caches check it.
    upheavals = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["adventure"], condition=models.Q(is_narrator=True), name="one_narrator"
            ),
        )

    def __str__(self) -> str:
        return "Narrator" if self.is_narrator else f"Mind {self.pk}"


class Thread(models.Model):
    """What one mind holds of one conversation for one audience.

    Threads are what gets summarized, searched and cached, so none of those can mix audiences.
    """

    mind = models.ForeignKey(Mind, models.CASCADE, related_name="threads")
    conversation = models.ForeignKey(
        Conversation,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="threads",
        help_text="Empty for what came from outside any conversation, such as rumors.",
    )
    audience = models.CharField(max_length=AUDIENCE_LENGTH)
    # Rises with every change to its memories. Caches are checked against it.
    version = models.PositiveBigIntegerField(default=0)
    # The position at which the `cached` layout's recent story starts.
    window_start = models.PositiveIntegerField(default=0)

    # A prompt reads these along with the row. False spares a query, and True is always safe.
    may_have_pinned = True
    may_have_pinned_summary = True
    may_have_mentions = True
    # One of its latest memories may have asked to have the next remembered.
    may_await = True
    # The position of its next memory, on a thread that was read for a prompt or for writing to.
    length: int

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["mind", "audience", "conversation"], name="one_thread_per_conversation"
            ),
            models.UniqueConstraint(
                fields=["mind", "audience"],
                condition=models.Q(conversation__isnull=True),
                name="one_thread_outside_conversations",
            ),
        )

    def __str__(self) -> str:
        return f"Thread {self.pk}"


class Memory(models.Model):
    """One thing that a mind knows."""

    class Origin(models.TextChoices):
        WITNESSED = "witnessed"
        TOLD = "told"
        RUMOR = "rumor"
        READ = "read"
        AUTHORED = "authored"
        # Only that a whisper happened, and none of its words.
        GLIMPSED = "glimpsed"

    mind = models.ForeignKey(Mind, models.CASCADE, related_name="memories")
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="memories", db_index=False)
    turn = models.ForeignKey(
        Turn, models.CASCADE, null=True, blank=True, related_name="memories", db_index=False
    )
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="memory")
    # Its place along the thread. A memory shares it with those of the turn's retries.
    position = models.PositiveIntegerField()
    # A copy of `provenance.counts`, written in the same transaction, which spares prompts a join.
    valid = models.BooleanField(default=True)
    # The thread's version when this row last changed.
    version = models.PositiveBigIntegerField()

    origin = models.CharField(max_length=10, choices=Origin, default=Origin.WITNESSED)
    mode = models.CharField(max_length=10, choices=Turn.Mode, blank=True)
    speaker = models.CharField(max_length=NAME_LENGTH, blank=True)
    addressee = models.CharField(max_length=NAME_LENGTH, blank=True)
    player = models.ForeignKey(
        Player,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whose words.",
        db_index=False,
    )
    text = models.TextField(blank=True)
    gist = models.TextField(blank=True)
    importance = models.FloatField(default=0, help_text="From 0 to 1.")
    pinned = models.BooleanField(default=False, help_text="In every prompt that has room for it.")
    secret = models.BooleanField(default=False, help_text="Tells of what a creator keeps hidden.")
    unread = models.BooleanField(default=False, help_text="Yet to be read for its claims.")
    at = models.DateTimeField(default=timezone.now)
    place = models.CharField(max_length=NAME_LENGTH, blank=True)

    class Meta:
        verbose_name_plural = "memories"
        constraints = (models.UniqueConstraint(fields=["turn", "mind"], name="witnessed_once"),)
        indexes = (
            models.Index(fields=["thread", "position"]),
            models.Index(fields=["thread", "version"]),
            models.Index(
                fields=["thread"], condition=models.Q(pinned=True), name="pinned_memories"
            ),
            models.Index(
                fields=["thread", "turn"],
                condition=models.Q(unread=True, valid=True),
                name="unread_memories",
            ),
            models.Index(
                fields=["player"], condition=models.Q(player__isnull=False), name="players_memories"
            ),
        )

    def __str__(self) -> str:
        return self.text[:80]


class Summary(models.Model):
    """One block of a thread in a few sentences: a scene, a chapter, or more."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="summaries", db_index=False)
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="summary")
    level = models.PositiveSmallIntegerField(help_text="1 is a scene, 2 a chapter, and so on.")
    start = models.PositiveIntegerField(help_text="The position of its first memory.")
    text = models.TextField(blank=True)
    # A model writes a scene's gists having read all of it, so they count only while it does.
    gists = models.JSONField(default=dict, blank=True, help_text="By position.")
    by_model = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False, help_text="Kept or corrected by a person.")

    class Meta:
        verbose_name_plural = "summaries"
        indexes = (
            models.Index(fields=["thread", "start", "level"]),
            models.Index(
                fields=["thread"], condition=models.Q(pinned=True), name="pinned_summaries"
            ),
        )

    def __str__(self) -> str:
        return self.text[:80]

    @property
    def block(self) -> Block:
        return Block(self.level, self.start)
