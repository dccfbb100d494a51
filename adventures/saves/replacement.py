"""Give an adventure the contents of a hidden fork, while it keeps the ids that others hold.

Its players, groups, characters, minds and conversations keep their rows, so tokens, bridges and
requests under way stay good. The contents are the rows of every other table that a fork copies.
They change hands by a few statements for each table, however many there are.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, TypeVar

from django.db.models import Case, ForeignKey, Model, QuerySet, Value, When

from adventures.models import Adventure
from adventures.saves import purge
from adventures.saves.row_copier import Copier
from memory.models import Mind
from personas.models import Character, Persona
from turns.audience import for_group, for_player
from turns.database import in_batches
from turns.models import Alias, Attempt, Conversation, Group, Player, Provenance, Turn

KEPT_MODELS = (Adventure, Persona, Mind, Character, Player, Group, Conversation)

M = TypeVar("M", bound=Model)


def replace_contents(live: Adventure, staged: Adventure, copied: Collection[type[Model]]) -> None:
    """Move the live contents out to be purged, and the staged ones in. Needs a transaction.

    `copied` are the tables that the fork copied. Any other table's rows stay with the adventure.
    """
    # An alias says who a player is. A reply that loses its attempt is never stored.
    contents = [each for each in copied if each not in (*KEPT_MODELS, Alias)]
    contents.append(Attempt)
    # From here on, a job that has read any of it can't store its result.
    Provenance.objects.filter(adventure=live).update(withdrawn=True, forgotten=True)
    Turn.objects.filter(conversation__adventure=live).update(active=False)
    writing = Attempt.objects.filter(conversation__adventure=live, status=Attempt.Status.WRITING)
    writing.update(status=Attempt.Status.FAILED)

    old = Adventure.objects.create(name=live.name, owner_id=live.owner_id, hidden=True)
    _move(contents, _pair_rows(live, old), old)
    pairs = _pair_rows(staged, live)
    _move(contents, pairs, live)
    _restore_kept_rows(live, staged, pairs)
    purge.discard(live.pk, old.pk)
    purge.discard(live.pk, staged.pk)


def _pair_rows(source: Adventure, target: Adventure) -> Copier:
    """Find each kept row's counterpart in `target`, and make those that it lacks."""
    copier = Copier()
    ids = copier.ids
    ids[Adventure][source.pk] = target.pk
    shared = source.characters.filter(persona__adventure=None).values_list("persona", flat=True)
    ids[Persona] = {pk: pk for pk in shared}

    def pair(
        rows: QuerySet[M], known: Mapping[Any, int], key: Callable[[M], Hashable], **blank: Any
    ) -> None:
        found = {row.pk: known.get(key(row)) for row in rows}
        ids[rows.model] |= {pk: twin for pk, twin in found.items() if twin}
        missing = [pk for pk, twin in found.items() if not twin]
        copier.copy(rows, only=missing, change=lambda row: vars(row).update(blank))

    pair(source.personas.all(), dict(target.personas.values_list("slug", "pk")), lambda p: p.slug)
    pair(
        source.minds.select_related("character"),
        dict(target.minds.values_list("character__persona", "pk")),
        lambda mind: None if mind.is_narrator else ids[Persona][mind.character.persona_id],
    )
    pair(
        source.characters.all(),
        dict(target.characters.values_list("persona", "pk")),
        lambda character: ids[Persona][character.persona_id],
    )
    # An account that was erased has a new player on either side.
    players: dict[tuple[int | None, int | None], int] = {
        (None, pk): pk for pk in target.players.values_list("pk", flat=True)
    }
    players |= {(each.user_id, None): each.pk for each in target.players.exclude(user=None)}
    pair(
        source.players.all(),
        players,
        lambda each: (None, each.saved_from_id) if each.saved_from_id else (each.user_id, None),
        saved_from_id=None,
    )
    groups = dict(target.groups.values_list("external_id", "pk"))
    pair(source.groups.all(), groups, lambda group: group.external_id)
    for model, name in ((Player, for_player), (Group, for_group)):
        copier.audiences |= {name(pk): name(twin) for pk, twin in ids[model].items()}
    chats = target.conversations.values_list("character", "audience", "pk")
    pair(
        source.conversations.all(),
        {(character_id, audience): pk for character_id, audience, pk in chats},
        lambda chat: (ids[Character].get(chat.character_id), copier.audiences.get(chat.audience)),
        head_id=None,
    )
    return copier


def _move(contents: Collection[type[Model]], pairs: Copier, target: Adventure) -> None:
    for model in contents:
        fields = model._meta.concrete_fields
        links = [f for f in fields if isinstance(f, ForeignKey) and f.related_model in KEPT_MODELS]
        for link in links:
            _translate(model._base_manager.all(), link, pairs.ids[link.related_model])
        for audience in (field for field in fields if field.name == "audience"):
            home = next(link for link in links if not link.null)
            path = home.name if home.related_model is Adventure else f"{home.name}__adventure"
            _translate(model._base_manager.filter(**{path: target}), audience, pairs.audiences)


def _translate(rows: QuerySet[Any], field: Any, values: Mapping[Any, Any]) -> None:
    kind = field.target_field if field.is_relation else field
    for batch in in_batches(old for old, new in values.items() if old != new):
        new = Case(*(When(**{field.name: old}, then=Value(values[old], kind)) for old in batch))
        rows.filter(**{f"{field.name}__in": batch}).update(**{field.name: new})


def _restore_kept_rows(live: Adventure, staged: Adventure, pairs: Copier) -> None:
    """Set what play changes on a kept row. Newcomers and groups that came since are removed."""
    ids = pairs.ids
    live.conversations.update(head=None, muted="")
    live.characters.update(moved_to=None, skipped_seconds=0)
    traits = [f.attname for f in Persona._meta.concrete_fields if f.name not in ("id", "adventure")]
    restored: list[tuple[QuerySet[Any], list[str]]] = [
        (staged.conversations.all(), ["head_id", "muted"]),
        (staged.characters.all(), ["moved_to", "skipped_seconds"]),
        (staged.personas.all(), traits),
    ]
    for rows, fields in restored:
        for row in rows.values("pk", *fields):
            rows.model.objects.filter(pk=ids[rows.model][row.pop("pk")]).update(**row)
    staged.conversations.update(head=None)

    # One who has left the story since isn't put back into it.
    in_story = staged.players.filter(in_story=True).values_list("pk", flat=True)
    live.players.exclude(pk__in=[ids[Player][pk] for pk in in_story]).update(in_story=False)
    for group in live.groups.all():
        if group.pk not in ids[Group].values():
            live.conversations.filter(audience=group.audience).delete()
            group.delete()
    # A bridge would go with its character, who therefore stays and remembers nothing.
    newcomers = live.personas.exclude(pk__in=ids[Persona].values()).filter(characters__bridges=None)
    for persona in newcomers:
        live.minds.filter(character__persona=persona).delete()
        persona.delete()
