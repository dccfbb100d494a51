from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db.models import TextChoices

from inference.interface import LanguageModel, Request
from inference.prompts import Prompt


class Length(TextChoices):
    """How much a reply should say."""

    SHORT = "short"
    MEDIUM = "medium"
    LONG = "long"


@dataclass(frozen=True)
class Tuning:
    """The model that writes an adventure's replies, and how it is to write them."""

    model: LanguageModel
    context_tokens: int
    response_tokens: int
    temperature: float | None
    layout: str
    raw_output: bool
    length: Length = Length.MEDIUM
    samplers: Mapping[str, float] = field(default_factory=dict)

    @property
    def cached(self) -> bool:
        return self.layout == "cached"

    def build_request(
        self, prompt: Prompt, *, max_tokens: int | None = None, background: bool = False
    ) -> Request:
        return Request(
            prompt.system_text,
            prompt.parts,
            max_tokens or self.response_tokens,
            self.temperature,
            background=background,
            samplers=self.samplers,
        )
