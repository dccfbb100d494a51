from django.conf import settings
from django.db import models

from turns.audience import Audience, for_group, for_player
from turns.time_zones import TIME_ZONE_LENGTH, validate_time_zone

NAME_LENGTH = 200
APPEARANCE_LENGTH = 1_000


class Player(models.Model):
    """Someone in an adventure: a site account, an id that a game supplies, or both."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="players")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="players"
    )
    external_id = models.CharField(max_length=NAME_LENGTH, blank=True)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    pronouns = models.CharField(max_length=NAME_LENGTH, blank=True)
    appearance = models.TextField(max_length=APPEARANCE_LENGTH, blank=True)
    in_story = models.BooleanField(default=False, help_text="Takes part in the story itself.")
    time_zone = models.CharField(
        max_length=TIME_ZONE_LENGTH,
        blank=True,
        default="",
        validators=[validate_time_zone],
        help_text="Such as Europe/Berlin. Left empty, it is UTC.",
    )
    saved_from = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="In a save slot, the same player in the adventure that was saved.",
    )

    # The id that the request at hand knows them by, which may be one of their aliases.
    called = ""
    # False if the request at hand has read that they are in no group, which spares a query.
    may_have_groups = True

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "user"], name="one_player_per_account"),
            models.UniqueConstraint(
                fields=["adventure", "external_id"],
                condition=~models.Q(external_id=""),
                name="one_player_per_external_id",
            ),
        )
        indexes = (models.Index(fields=["adventure", "external_id"]),)

    def __str__(self) -> str:
        return self.name or self.external_id or "Player"

    @property
    def audience(self) -> Audience:
        return for_player(self.pk)


class Alias(models.Model):
    """A game's id that has been linked to an account's player, and so names that player."""

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="+", db_index=False
    )
    player = models.ForeignKey(Player, models.CASCADE, related_name="aliases")
    external_id = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        verbose_name_plural = "aliases"
        constraints = (
            models.UniqueConstraint(fields=["adventure", "external_id"], name="one_alias_per_id"),
        )

    def __str__(self) -> str:
        return self.external_id


class LinkCode(models.Model):
    """What a player sends from a game to make its id an alias. Only a digest is kept."""

    player = models.OneToOneField(Player, models.CASCADE, related_name="link_code")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Link code of player {self.player_id}"


class Group(models.Model):
    """Players who share a chat."""

    adventure = models.ForeignKey("adventures.Adventure", models.CASCADE, related_name="groups")
    external_id = models.CharField(max_length=NAME_LENGTH)
    members = models.ManyToManyField(Player, related_name="groups")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["adventure", "external_id"], name="one_group_per_id"),
        )

    def __str__(self) -> str:
        return self.external_id

    @property
    def audience(self) -> Audience:
        return for_group(self.pk)
