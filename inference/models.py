from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from django.db import models

ONLY_ROW_ID = 1

_kept: ContextVar[Any] = ContextVar("kept_choice", default=None)


class ModelChoice(models.Model):
    """What the settings page chose, named as in `HEARSAY_MODEL`. Blank is the default."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=ONLY_ROW_ID, editable=False)
    story_model = models.CharField(max_length=500, blank=True)
    upkeep_model = models.CharField(max_length=500, blank=True)
    embedder = models.CharField(max_length=500, blank=True)
    openai_address = models.CharField(max_length=500, blank=True)
    # A JSON object, as the host typed it.
    openai_extra_fields = models.TextField(blank=True, default="", db_default="")
    # By service, each encrypted by `seal_key`.
    sealed_keys = models.JSONField(default=dict, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(id=ONLY_ROW_ID), name="one_model_choice")
        ]

    def __str__(self) -> str:
        return self.story_model or "The built-in model"

    @classmethod
    def load(cls) -> Self:
        """Return the saved choice, or an unsaved one with the defaults."""
        return _kept.get() or next(iter(cls.objects.all()), None) or cls()


@contextmanager
def load_choice_once() -> Iterator[None]:
    """Have a short piece of work, such as building a prompt, share one read of the choice."""
    token = _kept.set(ModelChoice.load())
    try:
        yield
    finally:
        _kept.reset(token)
