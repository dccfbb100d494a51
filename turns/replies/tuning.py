from dataclasses import dataclass

from inference.interface import LanguageModel


@dataclass(frozen=True)
class Tuning:
    """The model that writes an adventure's replies, and how it is to write them."""

    model: LanguageModel
    context_tokens: int
    response_tokens: int
    temperature: float | None
    layout: str
    raw_output: bool

    @property
    def cached(self) -> bool:
        return self.layout == "cached"
