from typing import Any

from django.conf import settings
from django.db.models.signals import post_save
from django.dispatch import receiver

from accounts import allowances
from accounts.models import User


@receiver(post_save, sender=User)
def cap_new_account(instance: User, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and not raw and not instance.is_superuser and settings.DAILY_TOKENS:
        allowances.set_cap(instance, settings.DAILY_TOKENS)
