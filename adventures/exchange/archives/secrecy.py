"""What stays out of the archive of someone who only plays in a world."""

from typing import Any

from django.db.models import Model, Q, QuerySet

from adventures.exchange.archives.contents import MODELS, get_fields
from adventures.models import Adventure, Card, World
from personas.models import Grapevine, Link, Persona, Rumor
from turns.models import Source

# What shows on a page or in the context inspector. A new field is secret until it is named here.
_OPEN_FIELDS = {
    World: {
        *("id", "slug", "name", "description", "opening", *World.OVERRIDABLE),
        *("state", "places", "chat_with"),
    },
    Persona: {
        *("id", "world", "adventure", "slug", "name", "nickname", "archetype", "description"),
        *("attachment_style", "stubbornness", "tone", "personality", "scenario", "place"),
        *("example_lines", "greeting", "alternate_greetings", "locked", "locked_at"),
        *("system_prompt", "post_history_instructions"),
    },
}
_SECRET_FIELDS = {Card: {"notes", "extras"}, Rumor: {"untold"}}


def keep_open_rows(rows: QuerySet[Any]) -> QuerySet[Any]:
    model: type[Model] = rows.model
    if model is Card:
        return rows.filter(Q(world=None) | Q(known_to=[], enabled=True))
    if model in (Link, Grapevine):
        return rows.none()
    return rows.filter(secret=False) if "secret" in get_fields(model) else rows


def find_secret_provenances(adventure: Adventure) -> set[int]:
    """Return the provenances of secret rows, and of all that was derived from one."""
    secret: set[int] = set()
    for model in MODELS:
        if {"secret", "provenance_id"} <= get_fields(model).keys():
            rows = model._default_manager.filter(secret=True, provenance__adventure=adventure)
            secret.update(rows.values_list("provenance", flat=True))
    # An echo was said aloud. A row is always newer than what it cites, so one pass is enough.
    sources = Source.objects.filter(derived__adventure=adventure, echo=False).order_by("derived")
    for derived_id, cited_id in sources.values_list("derived", "cited").iterator():
        if cited_id in secret:
            secret.add(derived_id)
    return secret


def blank_secrets(model: type[Model], row: dict[str, Any]) -> None:
    # The player wrote an adventure's own card, but its own persona may be a deleted one's copy.
    if model is Card and row["adventure_id"]:
        return
    for attname, field in get_fields(model).items():
        is_open = model not in _OPEN_FIELDS or field.name in _OPEN_FIELDS[model]
        if not is_open or field.name in _SECRET_FIELDS.get(model, ()):
            row[attname] = field.get_default()
