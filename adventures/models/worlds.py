from django.conf import settings
from django.db import models

from adventures.state.definition import validate_definition
from personas.models.history import AuthoredHistory
from personas.models.personas import long_text
from turns.clock import Clock
from turns.models.players import NAME_LENGTH
from turns.replies.generation_settings import Layout

# An imported scenario may open with a whole novel.
OPENING_LIMIT = 2_000_000


class VisibleWorlds(models.Manager["World"]):
    def get_queryset(self) -> models.QuerySet["World"]:
        return super().get_queryset().filter(hidden=False, deleted=False)


class World(models.Model):
    """What a creator writes and illustrates. Its adventures read it afresh at every turn."""

    class Visibility(models.TextChoices):
        DRAFT = "draft"
        UNLISTED = "unlisted"
        PUBLISHED = "published"

    # A player may put their own words in place of these, for one adventure.
    OVERRIDABLE = ("instructions", "plot_essentials", "authors_note", "front_memory")

    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.CharField(max_length=NAME_LENGTH)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="worlds"
    )
    visibility = models.CharField(
        max_length=10,
        choices=Visibility,
        default=Visibility.DRAFT,
        help_text=(
            "Only you can start a draft. Anyone with the link can start an unlisted world, and a "
            "published one is in every library. Adventures that have begun always go on."
        ),
    )
    moderators = models.ManyToManyField(
        settings.AUTH_USER_MODEL,
        blank=True,
        related_name="moderated_worlds",
        limit_choices_to={"is_staff": True},
        help_text="They read this world and all its adventures. The site's owner assigns them.",
    )
    watch_list = long_text(
        "Words or phrases, one to a line. A memory that contains one is held for a moderator."
    )
    description = long_text("Shown in the library. The model never sees it.")
    opening = models.TextField(
        blank=True,
        max_length=OPENING_LIMIT,
        help_text="The first turn. Write ${a question} to ask it when an adventure starts.",
    )
    instructions = long_text("How the narrator should write. Sent as the system prompt.")
    plot_essentials = long_text("What the narrator must always know. Sent first in every prompt.")
    authors_note = long_text("A nudge of style or direction. Sent just before the last action.")
    front_memory = long_text("Sent last of all, where it weighs the most.")
    layout = models.CharField(
        "prompt layout",
        max_length=10,
        choices=Layout,
        default=Layout.CACHED,
        help_text=(
            "For new adventures. Cached puts what changes least first, so that the model can reuse "
            "what it has read. Classic puts cards and memories before the recent story."
        ),
    )
    clock = models.CharField(
        max_length=10,
        choices=Clock,
        default=Clock.STORY,
        help_text=(
            "On the real calendar, characters know today's date and how long a player was away. "
            "On story time, only what happens in the story makes time pass."
        ),
    )
    hide_rumors = models.BooleanField(
        default=False,
        help_text="For a mystery: players get no map of who has heard what about them.",
    )
    state = models.JSONField(
        "starting state",
        default=dict,
        blank=True,
        validators=[validate_definition],
        help_text=(
            'Such as {"location": "the inn", "stats": {"hp": {"value": 10, "max": 10}}, '
            '"inventory": {"rope": 2}}. An adventure keeps the one that it began with.'
        ),
    )
    places = long_text("Where a player can go, one to a line.")
    chat_with = models.ForeignKey(
        "personas.Persona",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The world opens as a private chat with this persona.",
    )
    extras = models.JSONField(
        default=dict, blank=True, help_text="What an imported file also held. Kept for export."
    )
    script_digest = models.CharField(
        max_length=64,
        default="",
        editable=False,
        help_text="Changes with the script's texts. It is empty when no hook is to run.",
    )
    hidden = models.BooleanField(default=False, editable=False, help_text="Being imported.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    # A deleted world stays, out of everyone's sight, for as long as an adventure reads it.
    deleted = models.BooleanField(default=False, editable=False)

    objects = VisibleWorlds()
    with_hidden = models.Manager["World"]()
    history = AuthoredHistory(
        excluded_fields=[
            *("owner", "chat_with", "extras", "script_digest"),
            *("created_at", "updated_at", "deleted"),
        ]
    )

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name
