"""How much of a prompt a world's own words take."""

from adventures.models import Adventure, World
from adventures.play.model_settings import choose_tuning
from inference.tokens import count_tokens


def get_budget_tokens() -> int:
    """Return the context length that a new adventure gets with the model that is playing."""
    return choose_tuning(Adventure()).context_tokens


def count_always_on(world: World) -> int:
    texts = world.cards.filter(enabled=True, always_on=True).values_list("text", flat=True)
    return sum(map(count_tokens, texts))
