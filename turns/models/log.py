from collections.abc import Mapping
from types import MappingProxyType

from django.db import models
from django.utils import timezone

from prose.variables import Key
from turns.audience import AUDIENCE_LENGTH, EVERYONE
from turns.models.players import NAME_LENGTH, Player

TURN_TEXT_LIMIT = 20_000
NARRATOR = "Narrator"
NEUTRAL = "neutral"
NO_ACTION = "none"


class Conversation(models.Model):
    """A line of turns with one writer at a time."""

    class Kind(models.TextChoices):
        STORY = "story"
        PRIVATE = "private"
        GROUP = "group"
        # What a character saw or heard in public, as a game reported it.
        PUBLIC = "public"

    adventure = models.ForeignKey(
        "adventures.Adventure", models.CASCADE, related_name="conversations"
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.STORY)
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    character = models.ForeignKey(
        "personas.Character", models.CASCADE, null=True, blank=True, related_name="conversations"
    )
    # Turns are deleted only along with their conversation, so links among them need no cascade.
    head = models.ForeignKey("Turn", models.DO_NOTHING, null=True, blank=True, related_name="+")
    # Here and not in a table of its own, so that a turn needs no query to learn it.
    muted = models.TextField(
        blank=True, default="", help_text="The slugs of its muted characters, one to a line."
    )

    # `log.lock` reads these along with the row. False spares a query, and True is always safe.
    may_have_redo = True
    may_be_answering = True
    may_have_token_cap = True
    may_have_directions = True

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["adventure"], condition=models.Q(kind="story"), name="one_story"
            ),
            models.UniqueConstraint(fields=["character", "audience"], name="one_chat_per_audience"),
        )

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def muted_slugs(self) -> list[str]:
        """Those who hear all that is said here, and speak only when they are asked by name."""
        return self.muted.split()


class Turn(models.Model):
    """One action, reply or observed event. The active turns form a path from root to head."""

    class Mode(models.TextChoices):
        OPENING = "opening"
        DO = "do"
        SAY = "say"
        WHISPER = "whisper"
        STORY = "story"
        CONTINUE = "continue"
        # A fresh scene of a private chat begins here. It has no words.
        SCENE = "scene"
        OBSERVED = "observed"
        REPLY = "reply"
        OOC = "ooc", "Out of character"
        OOC_REPLY = "ooc_reply", "Reply out of character"

    # A player's own moves in a story or a chat.
    PLAYED_MODES = (Mode.DO, Mode.SAY, Mode.WHISPER, Mode.STORY, Mode.CONTINUE)
    # Undo goes back to just before the newest of these.
    ACTION_MODES = (*PLAYED_MODES, Mode.SCENE, Mode.OBSERVED, Mode.OOC)
    # These are on the path, but no part of the story, and no mind remembers them.
    OOC_MODES = (Mode.OOC, Mode.OOC_REPLY)
    # What a reader sees: the turns that have words, and where a fresh scene begins.
    SHOWN = ~models.Q(text="") | models.Q(mode=Mode.SCENE)

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="children"
    )
    answers = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="replies"
    )
    depth = models.PositiveIntegerField()
    revision = models.PositiveIntegerField(default=1)
    active = models.BooleanField(default=True)
    erased = models.BooleanField(default=False)
    redoable = models.BooleanField(default=False, help_text="Undone, with no action since.")
    spare = models.BooleanField(default=False, help_text="A candidate that nobody has seen yet.")
    unprompted = models.BooleanField(default=False, help_text="Said of a character's own accord.")

    off_story = models.BooleanField(
        default=False, help_text="A command for a script, or its menu. Nobody remembers it."
    )
    printed_lines = models.TextField(
        blank=True,
        default="",
        help_text="The numbers of the lines that a script wrote. Only the narrator remembers them.",
    )

    mode = models.CharField(max_length=10, choices=Mode)
    speaker = models.CharField(max_length=NAME_LENGTH, blank=True)
    addressee = models.CharField(max_length=NAME_LENGTH, blank=True)
    text = models.TextField(blank=True)
    emote = models.CharField(max_length=NAME_LENGTH, default=NEUTRAL)
    action = models.CharField(max_length=NAME_LENGTH, default=NO_ACTION, help_text="For the game.")
    target = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Of that action.")
    actions = models.JSONField(
        default=list, blank=True, help_text="All that it does, each as {name, arguments}."
    )
    lines = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Of the talk that this asks of `character` and `target`."
    )
    at = models.DateTimeField(default=timezone.now)
    player = models.ForeignKey(
        Player,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="turns",
        help_text="Who acted, or whose action this answers.",
    )
    character = models.ForeignKey(
        "personas.Character",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="turns",
        help_text="Who spoke this reply, was addressed by this action, or observed this event.",
    )
    audience = models.CharField(max_length=AUDIENCE_LENGTH, default=EVERYONE)
    witnesses = models.ManyToManyField("memory.Mind", through="memory.Memory", related_name="+")

    ref = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="A game's id for an event."
    )
    # Digests of the caller's id for this action and of its body, which make a repeat harmless.
    request_key = models.CharField(max_length=64, blank=True, editable=False)
    request_digest = models.CharField(max_length=64, blank=True, editable=False)

    # It may ask to remember or forget. False spares a query, and True is always safe.
    may_have_commands = True
    # What its player wants of the reply that is being written: for some turns, and just this once.
    direction = ""
    instruction = ""
    # Of a turn that is being written: what its macros set, which the log stores along with it, and
    # what its player should be told of them.
    variable_changes: Mapping[Key, str] = MappingProxyType({})
    macro_warnings: tuple[str, ...] = ()
    # Of a reply that was just written: why any of its actions were left out.
    action_warnings: tuple[str, ...] = ()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["conversation", "depth"],
                condition=models.Q(active=True),
                name="one_active_path",
            ),
            models.UniqueConstraint(
                fields=["conversation", "player", "request_key"],
                condition=models.Q(request_key__gt=""),
                name="one_turn_per_request",
            ),
            models.UniqueConstraint(
                fields=["character", "player", "ref"],
                condition=models.Q(ref__gt=""),
                name="one_event_per_ref",
            ),
        )
        indexes = (
            models.Index(
                fields=["conversation", "depth"],
                condition=models.Q(redoable=True),
                name="redoable_turns",
            ),
        )

    def __str__(self) -> str:
        return f"Turn {self.depth}"

    @property
    def is_action(self) -> bool:
        return self.mode in self.ACTION_MODES

    def list_lines(self, *, printed: bool) -> list[str]:
        """Return the lines that a script wrote, or the others."""
        numbers = set(self.printed_lines.split())
        return [s for n, s in enumerate(self.text.split("\n")) if (str(n) in numbers) == printed]

    @property
    def author_id(self) -> int | None:
        """The player whose own words these are, if they are any player's."""
        if self.mode == self.Mode.OBSERVED and self.player:
            names = (self.player.name, self.player.called or self.player.external_id, "player")
            return self.player_id if self.speaker.casefold() in map(str.casefold, names) else None
        return self.player_id if self.is_action else None
