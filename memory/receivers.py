from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from memory import bank
from memory.summaries import building
from turns.signals import standing_changed


@receiver(standing_changed)
def follow_standing(provenance_ids: Collection[int], **kwargs: Any) -> None:
    bank.copy_standing(provenance_ids)
    building.follow_changes(provenance_ids)
