from django.db import models

from memory.models.bank import Memory, Thread
from turns.models import Player, Provenance
from turns.models.players import NAME_LENGTH

TOPIC_LENGTH = 120
MATTER_LENGTH = 24


class Notebook(models.TextChoices):
    LONG_TERM = "long_term", "Long-term"
    SELF = "self", "Self"
    EXPERIENCES = "experiences", "Experiences"
    RECENT = "recent", "Recent"
    TO_SORT = "to_sort", "To sort"


class ClaimKind(models.TextChoices):
    FACT = "fact"
    SECRET = "secret"
    EVENT = "event"
    # These two stay open until a later claim settles them.
    PROMISE = "promise"
    QUESTION = "question"


class Note(models.Model):
    """One line of a mind's notebooks, most often a claim. It has the audience of its thread."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="notes", db_index=False)
    provenance = models.OneToOneField(Provenance, models.CASCADE, related_name="note")
    memory = models.ForeignKey(
        Memory, models.CASCADE, related_name="notes", help_text="Its source, or the last of them."
    )
    player = models.ForeignKey(
        Player,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whom it is about. Empty if its whole audience shares it.",
    )
    notebook = models.CharField(max_length=12, choices=Notebook)
    text = models.TextField()
    # Superseding is computed and not stored, so it ends as soon as the later line stops counting.
    topic = models.CharField(
        max_length=TOPIC_LENGTH, blank=True, help_text="A later line on it supersedes this one."
    )
    terms = models.TextField(blank=True, help_text="What it is looked up by, between spaces.")
    importance = models.FloatField(default=0, help_text="From 0 to 1.")
    asked = models.BooleanField(default=False, help_text="The player asked to have it remembered.")
    shelved = models.BooleanField(default=False, help_text="In a prompt only when looked up.")
    secret = models.BooleanField(default=False, help_text="Tells of what a creator keeps hidden.")
    by_model = models.BooleanField(default=False)

    kind = models.CharField(
        max_length=10, choices=ClaimKind, blank=True, help_text="Empty if it is no claim."
    )
    about = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Whom it tells of.")
    words = models.TextField(blank=True, help_text="The words of its source that it rests on.")
    newsworthiness = models.FloatField(
        default=0, help_text="How much people would talk of it, from 0 to 1."
    )
    situations = models.TextField(blank=True, help_text="When it would matter, one on a line.")
    told = models.BooleanField(default=False, help_text="Somebody's word, and not a thing seen.")
    matter = models.CharField(
        max_length=MATTER_LENGTH, blank=True, help_text="Shared by claims that agree or conflict."
    )
    against = models.BooleanField(default=False, help_text="It denies what began its matter.")
    doer = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Whose deed it is.")
    repute = models.FloatField(default=0, help_text="How the deed strikes people, from -1 to 1.")

    class Meta:
        indexes = (
            models.Index(fields=["thread", "notebook"]),
            models.Index(
                fields=["thread"], condition=models.Q(shelved=False), name="standing_notes"
            ),
            models.Index(fields=["thread", "topic", "memory"]),
            models.Index(fields=["matter"], name="notes_by_matter"),
            models.Index(fields=["thread"], condition=models.Q(against=True), name="denials"),
        )

    def __str__(self) -> str:
        return self.text[:80]


class SortMark(models.Model):
    """How far version 0.1.0 had sorted a thread. `Memory.unread` is set from it."""

    thread = models.OneToOneField(Thread, models.CASCADE, related_name="sort_mark")
    version = models.PositiveBigIntegerField(default=0)
    position = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.thread_id} sorted to version {self.version}"


class Command(models.Model):
    """A player's "remember this" or "forget that", as one mind carried it out."""

    class Kind(models.TextChoices):
        REMEMBER = "remember"
        FORGET = "forget"

    class Origin(models.TextChoices):
        POST = "post"
        # On the turn.
        BUTTON = "button"
        # A notebook line was forgotten.
        NOTEBOOK = "notebook"

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="commands")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.POST)
    kind = models.CharField(max_length=10, choices=Kind)
    found = models.BooleanField(help_text="There was something to remember or forget.")
    holds = models.BooleanField(default=True, help_text="Its turn is on the path, and still asks.")
    awaits_next = models.BooleanField(default=False, help_text="The next turn may tell what.")
    taken_back = models.BooleanField(default=False, help_text="The player didn't mean it.")
    forgets = models.ManyToManyField(Provenance, related_name="commands")

    def __str__(self) -> str:
        return self.get_kind_display()
