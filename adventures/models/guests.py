from django.conf import settings
from django.db import models

from accounts.models import SHA256_HEX_LENGTH
from adventures.models.adventures import Adventure


class Guest(models.Model):
    """An account that plays in someone else's adventure. Its player outlasts this row."""

    adventure = models.ForeignKey(Adventure, models.CASCADE, related_name="guests")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="visits")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "user"], name="one_guest_per_account"),
        )

    def __str__(self) -> str:
        return f"Guest {self.pk}"


class GuestLink(models.Model):
    """Lets whoever holds it join an adventure. The link itself is shown once, never stored."""

    adventure = models.ForeignKey(Adventure, models.CASCADE, related_name="guest_links")
    digest = models.CharField(max_length=SHA256_HEX_LENGTH, unique=True, editable=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Link {self.pk}"
