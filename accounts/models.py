"""Users and their roles, tokens, token caps and invitations, and what a credential allows."""

import time
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models

SHA256_HEX_LENGTH = 64


@dataclass(frozen=True)
class Grant:
    """What a credential allows: everything for a session, and its own limits for a token."""

    token_id: int | None = None
    # Limited to this world and its adventures.
    world_id: int | None = None
    # Plays, but neither authors, moderates nor administers.
    play_only: bool = False
    # Acts only as this player, with a guest's rights in that player's adventure.
    player_id: int | None = None
    # As a Unix time.
    expires_at: float | None = None

    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    PLAYER = "player"
    MODERATOR = "moderator"
    CREATOR = "creator"
    OWNER = "owner"

    @property
    def flags(self) -> dict[str, bool]:
        """The fields of a user who has this role."""
        return {
            "is_staff": self != Role.PLAYER,
            "is_creator": self in (Role.CREATOR, Role.OWNER),
            "is_superuser": self == Role.OWNER,
        }


class User(AbstractUser):
    """A site account. Its role is stored in the flags that Django's admin reads."""

    is_creator = models.BooleanField(
        "creator", default=False, help_text="May enter the admin and make worlds."
    )

    # The limits of the credential that this request came with.
    grant = Grant()

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.is_creator |= self.is_superuser
        self.is_staff |= self.is_creator
        super().save(*args, **kwargs)

    @property
    def role(self) -> str:
        if self.is_superuser:
            return Role.OWNER
        if self.is_creator:
            return Role.CREATOR
        return Role.MODERATOR if self.is_staff else Role.PLAYER

    @role.setter
    def role(self, role: str) -> None:
        for flag, value in Role(role).flags.items():
            setattr(self, flag, value)


class ApiToken(models.Model):
    """Lets a program act as a user. The token itself is shown once and never stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    digest = models.CharField(max_length=SHA256_HEX_LENGTH, unique=True, editable=False)
    hint = models.CharField("starts with", max_length=16, editable=False)
    name = models.CharField(max_length=100, blank=True)
    world = models.ForeignKey(
        "adventures.World", models.CASCADE, null=True, blank=True, related_name="+"
    )
    play_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"


class Allowance(models.Model):
    """An account's cap on model tokens. An account without one has no cap."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="allowance")
    daily_tokens = models.PositiveIntegerField()
    day = models.DateField(null=True, editable=False)
    used = models.BigIntegerField(default=0, editable=False)

    def __str__(self) -> str:
        return f"{self.daily_tokens:,} tokens a day"


class OwnerInvitation(models.Model):
    """The one-time link that creates the owner. Using the link deletes the row."""

    digest = models.CharField(max_length=SHA256_HEX_LENGTH, unique=True)

    def __str__(self) -> str:
        return "Invitation to become the owner"


class Invitation(models.Model):
    """A link that creates one account with a role. The link itself is shown once, never stored."""

    digest = models.CharField(max_length=SHA256_HEX_LENGTH, unique=True, editable=False)
    role = models.CharField(max_length=10, choices=Role, default=Role.PLAYER)
    note = models.CharField(max_length=200, blank=True, help_text="Who it is for. Only you see it.")
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True)
    used_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"Invitation {self.pk} ({self.role})"


class Submission(models.Model):
    """A form that was sent and carried out, so that sending it again does nothing more."""

    digest = models.CharField(max_length=SHA256_HEX_LENGTH, unique=True)
    location = models.TextField(blank=True, help_text="Where its answer led.")
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Submission {self.pk}"
