from typing import Any

from django.db.models import Model
from django.db.models.signals import pre_save
from simple_history.models import HistoricalRecords


class AuthoredHistory(HistoricalRecords):
    """Every version of what a creator writes. What belongs to a player's adventure has none."""

    def finalize(self, sender: type[Model], **kwargs: Any) -> None:
        super().finalize(sender, **kwargs)
        if sender is self.cls:
            pre_save.connect(self.pre_save, sender=sender, weak=False)

    def pre_save(self, instance: Any, **kwargs: Any) -> None:
        if instance.pk and is_authored(instance):
            keep_first_versions(type(instance).objects.filter(pk=instance.pk))

    def post_save(self, instance: Model, created: bool, **kwargs: Any) -> None:
        if is_authored(instance):
            super().post_save(instance, created, **kwargs)

    def post_delete(self, instance: Model, **kwargs: Any) -> None:
        """Leave the versions to whoever deletes, who can drop thousands in one query."""


def is_authored(instance: Model) -> bool:
    return getattr(instance, "adventure_id", None) is None


def keep_first_versions(rows: Any) -> None:
    """Record as they stand the rows that were stored in bulk, and so have no version yet."""
    history = rows.model.history
    unrecorded = list(rows.exclude(pk__in=history.filter(id__in=rows.values("pk")).values("id")))
    for row in unrecorded:
        row._history_user = None
    history.bulk_history_create(unrecorded)
