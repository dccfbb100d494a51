"""Keep the world's secrets, and other players', out of an archive that a player exports."""

from typing import Any

from django.db.models import Model, Q, QuerySet

from adventures.models import Adventure, Card, Firing, Script, ScriptRun, Step, Trigger, World
from adventures.sharing.viewers import Viewer, mask_secret_turn
from exchange.archives.tables import MODELS, get_fields
from personas.models import Grapevine, Link, Persona, Rumor
from turns.audience import for_player
from turns.models import Group, Player, Source, Turn

# What shows on a page or in the context inspector. A new field is secret until it is named here.
OPEN_FIELDS = {
    World: {
        *("id", "slug", "name", "description", "opening", *World.OVERRIDABLE),
        *("state", "places", "chat_with", "layout", "clock", "hide_rumors"),
    },
    Persona: {
        *("id", "world", "adventure", "slug", "name", "nickname", "archetype", "description"),
        *("attachment_style", "stubbornness", "tone", "personality", "scenario", "place"),
        *("example_lines", "greeting", "alternate_greetings", "locked", "locked_at"),
        *("talkativeness", "system_prompt", "post_history_instructions"),
        *("note", "note_depth", "note_role"),
    },
}
_SECRET_FIELDS = {Card: {"notes", "extras"}, Rumor: {"untold"}}


def keep_open_rows(rows: QuerySet[Any]) -> QuerySet[Any]:
    model: type[Model] = rows.model
    if model is Card:
        return rows.filter(Q(world=None) | Q(known_to=[], requires={}, enabled=True))
    if model in (Link, Grapevine, Trigger, Script, ScriptRun):
        return rows.none()
    if model is Firing:
        rows = rows.filter(stands=True)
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
        is_open = model not in OPEN_FIELDS or field.name in OPEN_FIELDS[model]
        if not is_open or field.name in _SECRET_FIELDS.get(model, ()):
            row[attname] = field.get_default()


def keep_readable_rows(rows: QuerySet[Any], viewer: Viewer) -> QuerySet[Any]:
    """Leave out other players' audiences. Their whispers stay, and lose their words later."""
    model: type[Model] = rows.model
    if model is Player:
        return rows.filter(pk__in=viewer.get_known_players())
    if model is Group:
        return rows.filter(pk__in=[group.pk for group in viewer.get_groups()])
    has_audience = model is not Turn and "audience" in get_fields(model)
    return rows.filter(viewer.reads()) if has_audience else rows


def hide_other_players(model: type[Model], row: dict[str, Any], viewer: Viewer) -> None:
    if model is Turn and not viewer.may_read(row["audience"]):
        row.update(mask_secret_turn(row["mode"], row["speaker"], row["addressee"]))
    elif model is Step and not viewer.may_read(for_player(row["player_id"])):
        row["private"] = ""
    elif model is Player:
        row["in_story"] &= viewer.may_read(for_player(row["id"]))
