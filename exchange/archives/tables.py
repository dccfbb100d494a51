"""Which tables and columns an archive holds. Every model is listed as included or left out."""

from functools import cache
from typing import Any

from django.db.models import Field, ForeignKey, Model

from adventures.models import (
    Adventure,
    Backdrop,
    Card,
    Firing,
    NameChoice,
    Remainder,
    Rulebook,
    Script,
    ScriptRun,
    Step,
    Trigger,
    World,
)
from memory.models import Command, Memory, Mention, Mind, Note, SortMark, Summary, Thread
from personas.models import (
    Character,
    Executive,
    Feeling,
    Goal,
    Grapevine,
    GroupChat,
    Growth,
    Link,
    Persona,
    Portrait,
    Rumor,
    Sprite,
    Talk,
    Thought,
)
from turns.models import (
    Conversation,
    Group,
    Player,
    Provenance,
    Source,
    StandingDirection,
    Turn,
    Variable,
)

# A new table, or a new column with a default, needs no new version. Any other change does.
VERSION = 1

# In the order of the file: a table comes after those that it depends on.
MODELS: tuple[type[Model], ...] = (
    *(World, Adventure, Persona, Portrait, Link, Card, Grapevine, Trigger),
    *(Sprite, Backdrop, Script),
    *(Mind, Character, Player, Group, Group.members.through, Conversation, Turn, Remainder),
    *(Remainder, Provenance, Source, Rulebook, Firing, Step, Thread, Memory, Summary),
    *(GroupChat, GroupChat.characters.through),
    *(Note, SortMark, Command, Command.forgets.through),
    *(Variable, Mention, NameChoice),
    *(StandingDirection, ScriptRun),
    *(Feeling, Rumor, Growth, Executive, Talk, Goal, Thought),
)

# Apps and models, each with its many-to-many tables. No table of earlier versions is archived.
LEFT_OUT = {
    # They belong to the site and its accounts.
    *("accounts", "admin", "auth", "contenttypes", "inference", "metrics", "sessions"),
    *("adventures.Guest", "adventures.GuestLink"),
    *("adventures.NamedGame", "adventures.SaveSlot"),
    "bridges",
    *("turns.Alias", "adventures.Batch", "adventures.World_moderators", "personas.Profile"),
    # Records for moderators and for billing, which may quote secrets.
    *("adventures.AuditEntry", "adventures.Report", "personas.Breach"),
    *("turns.ModelCall", "turns.PromptBundle", "turns.PromptRecord"),
    "adventures.ScriptVersion",
    # Work in progress.
    *("personas.Attention", "turns.Attempt", "turns.Job", "turns.LinkCode"),
    # What games were told. An import tells them again of whatever stands.
    *("adventures.TriggerEvent", "adventures.LoadEvent"),
    # Rebuilt after import. Adventures share vectors by digest, so a forged one would spread.
    *("memory.Bookmark", "memory.Embedding"),
}

# Fields that aren't archived. Links to models that are left out, such as `owner`, go too.
_LOCAL_FIELDS = {
    World: {"visibility", "hidden", "deleted", "created_at", "updated_at", "script_digest"},
    # Whoever imports a script must agree to it.
    Script: {"enabled"},
    Adventure: {"hidden", "shared_with_creator", "unprompted_calls_per_hour", "played_at"},
    Card: {"updated_at"},
    Player: {"saved_from"},
    Mind: {"upheavals"},
    ScriptRun: {"snapshot", "failed_digest"},
    Portrait: {"version"},
    Sprite: {"version"},
    Backdrop: {"version"},
    # They name thoughts by id.
    Executive: {"decisions"},
}


def name_table(model: type[Model]) -> str:
    return model._meta.label_lower


@cache
def get_fields(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    """Return the archived fields by the name of their attribute."""
    return {
        field.attname: field
        for field in model._meta.concrete_fields
        if field.name not in _LOCAL_FIELDS.get(model, ())
        and (not field.is_relation or field.related_model in MODELS)
    }


@cache
def get_links(model: type[Model]) -> "list[ForeignKey[Any, Any]]":
    return [field for field in get_fields(model).values() if isinstance(field, ForeignKey)]


def is_forward_link(link: "ForeignKey[Any, Any]") -> bool:
    """Say whether the link's target may come later in the file than its own row."""
    return MODELS.index(link.related_model) >= MODELS.index(link.model)
