from django.db import models

from turns.models import Turn


class ScriptRun(models.Model):
    """What one hook of a script, or a player's edit of its card, changed at a turn.

    It counts while its turn is on the path. Its JSON is kept as text, since PostgreSQL would sort
    an object's keys, and a script can tell their order.
    """

    class Hook(models.TextChoices):
        INPUT = "input"
        CONTEXT = "context"
        OUTPUT = "output"
        EDIT = "edit"

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="+", db_index=False
    )
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    hook = models.CharField(max_length=10, choices=Hook)
    changes = models.TextField(blank=True, default="", help_text="To the state and the cards.")
    snapshot = models.TextField(
        blank=True, default="", help_text="All changes so far, added up. Only a shortcut."
    )
    report = models.TextField(blank=True, default="", help_text="For the inspector.")
    failed_digest = models.CharField(
        max_length=64, blank=True, default="", help_text="If the hook failed, that of its script."
    )

    class Meta:
        indexes = (
            models.Index(fields=["adventure", "id"], name="script_runs_in_order"),
            models.Index(
                fields=["adventure", "id"],
                condition=models.Q(snapshot__gt=""),
                name="script_snapshots",
            ),
            models.Index(
                fields=["failed_digest", "id"],
                condition=models.Q(failed_digest__gt=""),
                name="script_failures",
            ),
        )

    def __str__(self) -> str:
        return f"{self.get_hook_display()} at turn {self.turn_id}"
