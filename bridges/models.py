"""A bridge, its chats, and the messages on their way in and out."""

from datetime import time
from uuid import uuid4

from django.db import models
from django.utils import timezone

from adventures.models import Adventure
from bridges.interface import Room
from inference.key_encryption import seal_key, unseal_key
from personas.models import Character
from turns.models import Group, Turn
from turns.models.players import NAME_LENGTH

ID_LENGTH = 100


class Bridge(models.Model):
    """One bot on one service. Within seconds of being saved, it runs as the row says."""

    class State(models.TextChoices):
        # For a service that dials in, it means that no socket is open.
        CONNECTING = "connecting"
        CONNECTED = "connected"
        # It failed, and is being tried again.
        RETRYING = "retrying"
        # It stays so until `restart` is called.
        REVOKED = "revoked"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    adventure = models.ForeignKey(Adventure, models.CASCADE, related_name="bridges")
    character = models.ForeignKey(
        Character,
        models.CASCADE,
        related_name="bridges",
        help_text="Who answers private chats, and mentions of the bot.",
    )
    others = models.ManyToManyField(
        Character, blank=True, related_name="+", help_text="Who else is in its groups."
    )
    service = models.CharField(max_length=40, help_text="A module of bridges.services.")
    sealed_token = models.TextField(editable=False)
    enabled = models.BooleanField(default=True)
    open = models.BooleanField(default=False, help_text="Answer chats that weren't let in.")
    revision = models.PositiveIntegerField(default=1, help_text="Raised to connect afresh.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    # The runner writes these, so anyone else saves with `update_fields`.
    state = models.CharField(max_length=10, choices=State, default=State.CONNECTING)
    account_id = models.CharField(max_length=ID_LENGTH, blank=True)
    account_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    last_error = models.TextField(blank=True)
    last_error_at = models.DateTimeField(null=True, blank=True)
    lease = models.UUIDField(null=True, blank=True, help_text="Names the run that holds it.")
    leased_until = models.DateTimeField(null=True, blank=True, help_text="Only in a cluster.")

    def __str__(self) -> str:
        return f"Bridge to {self.service}"

    def set_token(self, token: str) -> None:
        self.sealed_token = seal_key(token, address=f"bridge:{self.service}")

    def read_token(self) -> str:
        """Return the token, or "" if it was sealed under another secret key."""
        return unseal_key(self.sealed_token, address=f"bridge:{self.service}")

    def restart(self) -> None:
        """Have it connect afresh, as it must after a new token was saved."""
        Bridge.objects.filter(pk=self.pk).update(
            revision=models.F("revision") + 1,
            state=self.State.CONNECTING,
            last_error="",
            last_error_at=None,
        )
        self.refresh_from_db()

    def name_player(self, sender_id: str) -> str:
        """Return the external id of someone's player. All bots of a service give the same."""
        return f"{self.service}:{sender_id}"


class Chat(models.Model):
    """A private chat or a group on the service."""

    class Status(models.TextChoices):
        # Someone wrote, and the owner hasn't decided. It is heard only while the bridge is open.
        KNOCKING = "knocking"
        LET_IN = "let_in"
        BLOCKED = "blocked"

    bridge = models.ForeignKey(Bridge, models.CASCADE, related_name="chats", db_index=False)
    room_id = models.CharField(max_length=ID_LENGTH)
    former_room_id = models.CharField(max_length=ID_LENGTH, blank=True, help_text="If it moved.")
    is_group = models.BooleanField()
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.KNOCKING)
    decided_at = models.DateTimeField(null=True, blank=True, help_text="When its status changed.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    group = models.OneToOneField(
        Group, models.SET_NULL, null=True, blank=True, related_name="bridged_chat"
    )
    # No foreign key, because linking and unlinking change which player an id names.
    person = models.CharField(
        max_length=NAME_LENGTH,
        blank=True,
        db_index=True,
        help_text="In a private chat, its player's external id. See turns.players.get_named.",
    )

    may_write_first = models.BooleanField(default=False, help_text="The player has agreed to it.")
    quiet_from = models.TimeField(default=time(22), help_text="In the player's time zone.")
    quiet_until = models.TimeField(default=time(9))
    wrote_first_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["bridge", "room_id"], name="one_chat_per_room"),
        )

    def __str__(self) -> str:
        return self.title or self.room_id

    @property
    def room(self) -> Room:
        return Room(self.room_id, self.is_group, self.title)

    @property
    def is_admitted(self) -> bool:
        is_knocking = self.status == self.Status.KNOCKING
        return self.status == self.Status.LET_IN or (is_knocking and self.bridge.open)


class Incoming(models.Model):
    """An event that was received. Once it is dealt with, no words of it are kept here."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        EDIT = "edit"
        TAKEN_BACK = "taken_back"

    chat = models.ForeignKey(Chat, models.CASCADE, related_name="incoming", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.MESSAGE)
    message_id = models.CharField(max_length=ID_LENGTH)
    key = models.UUIDField(default=uuid4, editable=False, help_text="Its turn's request id.")
    at = models.DateTimeField(default=timezone.now)
    waiting = models.BooleanField(default=True)
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, blank=True, related_name="+")

    person = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="As a chat's.")
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    text = models.TextField(blank=True)
    is_to_bot = models.BooleanField(default=False)
    reply_to = models.CharField(max_length=ID_LENGTH, blank=True)
    thread_id = models.CharField(max_length=ID_LENGTH, blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["chat", "message_id"],
                condition=models.Q(kind="message"),
                name="one_message_per_id",
            ),
        )
        indexes = (
            models.Index(fields=["chat", "id"]),
            models.Index(fields=["chat"], condition=models.Q(waiting=True), name="waiting_events"),
        )

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.message_id}"


class Outgoing(models.Model):
    """A reply, or a notice of Hearsay's own, that waits to be sent. It is deleted once it has been.

    A line that is stored as `unprompted` in a bridged chat gets one by itself.
    """

    chat = models.ForeignKey(Chat, models.CASCADE, related_name="outgoing")
    # A reply's words are read from its turn as they are sent.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="+")
    notice = models.TextField(blank=True)
    key = models.UUIDField(default=uuid4, editable=False, help_text="What nonces are made of.")
    at = models.DateTimeField(default=timezone.now)
    reply_to = models.CharField(max_length=ID_LENGTH, blank=True)
    thread_id = models.CharField(max_length=ID_LENGTH, blank=True)
    parts_sent = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["chat", "turn"], name="one_post_per_turn"),)

    def __str__(self) -> str:
        return f"Outgoing {self.pk}"


class Sent(models.Model):
    """Which turn a sent message was part of, so that a reply to it reaches its speaker."""

    chat = models.ForeignKey(Chat, models.CASCADE, related_name="sent", db_index=False)
    message_id = models.CharField(max_length=ID_LENGTH)
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")

    class Meta:
        verbose_name_plural = "sent"
        indexes = (models.Index(fields=["chat", "message_id"]),)

    def __str__(self) -> str:
        return f"Sent {self.message_id}"
