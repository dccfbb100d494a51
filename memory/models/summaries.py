from django.db import models

from memory.models.bank import Thread
from memory.summaries.blocks import Block
from turns.models import Provenance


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
