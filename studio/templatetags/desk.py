"""Template filters for the moderator's desk."""

from django import template

from memory.models import Memory
from moderation.inspection import Inspection, name_mind
from moderation.memory_sources import find_first_turn
from moderation.search import name_validity

CLIPPED_CHARACTERS = 700

register = template.Library()

register.filter("mind_name", name_mind)
register.filter("validity", name_validity)
register.filter("first_turn", find_first_turn)


@register.filter
def named_by(audience: str, inspection: Inspection) -> str:
    return inspection.name_audience(audience)


@register.filter
def read_by(memory: Memory, inspection: Inspection) -> str:
    return inspection.reveal(memory.text, secret=memory.secret)


@register.filter
def clip(text: str) -> str:
    """Shorten a long text, without reading it letter by letter as `truncatechars` does."""
    return text if len(text) <= CLIPPED_CHARACTERS else f"{text[:CLIPPED_CHARACTERS]}…"


@register.filter
def percent_of(part: float, whole: float) -> str:
    """Return a CSS length."""
    return f"{100 * part / whole:.1f}%" if whole else "0"
