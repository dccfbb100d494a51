from functools import cached_property
from uuid import uuid4

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.shortcuts import get_object_or_404
from django.utils import timezone

from adventures.models.worlds import World
from adventures.world_questions import fill_answers, quote_answers
from memory import backfill
from memory.models import Mind
from personas.cast import get_cast
from personas.executive.tick_choice import Initiative
from personas.models import Character
from personas.models.personas import SLUG_LENGTH
from turns.models import Conversation
from turns.models.players import NAME_LENGTH
from turns.replies.generation_settings import Layout, Length


def between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


def make_seed() -> str:
    return str(uuid4())


class Adventure(models.Model):
    """One running copy of a world. A setting left empty suits whichever model is playing."""

    Layout = Layout
    SAMPLERS = (
        *("top_p", "top_k", "min_p"),
        *("repetition_penalty", "frequency_penalty", "presence_penalty"),
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=NAME_LENGTH)
    world = models.ForeignKey(
        World, models.PROTECT, null=True, blank=True, related_name="adventures"
    )
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="adventures")
    hidden = models.BooleanField(default=False, help_text="Being copied, or being deleted.")
    shared_with_creator = models.BooleanField(
        default=False, help_text="The player lets the world's creator read and moderate it."
    )
    answers = models.JSONField(default=dict, blank=True, help_text="To the world's questions.")
    opens_with = models.CharField(
        max_length=SLUG_LENGTH, blank=True, help_text="The persona whose private chat it opens in."
    )
    overrides = models.JSONField(default=dict, blank=True, help_text="Of the world's texts.")

    context_tokens = models.PositiveIntegerField(
        null=True, blank=True, validators=between(1_000, 1_000_000)
    )
    reply_length = models.CharField(
        max_length=10,
        choices=Length,
        default=Length.MEDIUM,
        help_text="How much a reply says. It sets the reply's token limit, unless that is given.",
    )
    response_tokens = models.PositiveIntegerField(
        null=True, blank=True, validators=between(1, 16_000)
    )
    temperature = models.FloatField(null=True, blank=True, validators=between(0, 2))
    top_p = models.FloatField(null=True, blank=True, validators=between(0.01, 1))
    top_k = models.PositiveIntegerField(null=True, blank=True, validators=between(0, 1_000))
    min_p = models.FloatField(null=True, blank=True, validators=between(0, 1))
    repetition_penalty = models.FloatField(null=True, blank=True, validators=between(0.5, 2))
    frequency_penalty = models.FloatField(null=True, blank=True, validators=between(-2, 2))
    presence_penalty = models.FloatField(null=True, blank=True, validators=between(-2, 2))
    layout = models.CharField(
        max_length=10,
        choices=Layout,
        blank=True,
        default=Layout.CACHED,
        help_text="Left empty, it is cached for the built-in model and classic for any other.",
    )
    candidates = models.PositiveSmallIntegerField(default=1, validators=between(1, 3))
    raw_output = models.BooleanField(default=False, help_text="Keep an unfinished last sentence.")
    initiative = models.CharField(max_length=10, choices=Initiative, default=Initiative.CALM)
    unprompted_calls_per_hour = models.PositiveIntegerField(
        default=60, validators=between(0, 100_000), help_text="For all characters together."
    )
    keeps_cards = models.BooleanField(
        default=True, help_text="Keep cards of what recurs, and offer strangers as characters."
    )

    # What `{{pick}}` is seeded by. Unlike the id, it goes into forks and archives.
    seed = models.CharField(max_length=36, default=make_seed, editable=False)

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    played_at = models.DateTimeField(default=timezone.now, editable=False)

    # What tells whether the world's cards or its own have changed, if read along with the row.
    # It serves one prompt that is built at once.
    card_stamps: tuple[str | None, str | None] | None = None

    def __str__(self) -> str:
        return self.name

    @cached_property
    def story(self) -> Conversation:
        return self.conversations.get(kind=Conversation.Kind.STORY)

    @cached_property
    def story_id(self) -> int:
        return self.story.pk

    @cached_property
    def narrator(self) -> Mind:
        return self.minds.get(is_narrator=True)

    @cached_property
    def cast(self) -> list[Character]:
        return get_cast(self.pk)

    @cached_property
    def import_percent(self) -> int | None:
        """How far the memories of an imported chat have come, while they are built."""
        return backfill.measure_percent(self.pk)

    def get_conversation(self, conversation_id: int | None) -> Conversation:
        """Return one of its conversations, or with no id the story."""
        if conversation_id is None:
            return self.story
        return get_object_or_404(self.conversations, pk=conversation_id)

    def is_chat_with(self, character: Character) -> bool:
        """Say whether its world is nothing but a chat with this character."""
        return self.world is not None and self.world.chat_with_id == character.persona_id

    def get_text(self, field: str) -> str:
        """Return one of the world's texts as it applies here."""
        return fill_answers(self._get_written(field), self.answers)

    def get_prompt_text(self, field: str) -> str:
        """The same for a prompt."""
        return fill_answers(self._get_written(field), self.quoted_answers)

    @property
    def quoted_answers(self) -> dict[str, str]:
        return quote_answers(self.answers)

    def _get_written(self, field: str) -> str:
        written: str = self.overrides.get(field, getattr(self.world, field, ""))
        return written
