"""Store the variables that turns set, and read their present values.

A row counts while its turn is on the path, so undo, redo and retry write nothing here.
"""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from prose.variables import Key
from turns.audience import EVERYONE
from turns.models import Conversation, Turn, Variable
from turns.prepared import prepared

_COUNTS = Q(turn=None) | Q(turn__active=True)


def store_changes(conversation: Conversation, turns: Iterable[Turn]) -> None:
    """Store the `variable_changes` of turns that were just saved. With none, it makes no query."""
    Variable.objects.bulk_create(
        _build_row(conversation, turn, key, value)
        for turn in turns
        for key, value in turn.variable_changes.items()
    )


def store_imported(conversation: Conversation, values: Mapping[str, str]) -> None:
    """Give a conversation values that belong to no turn, and that no undo takes back."""
    Variable.objects.bulk_create(
        _build_row(conversation, None, Key(name), value) for name, value in values.items()
    )


def read_value(conversation: Conversation, audience: str, key: Key) -> str:
    """Return the newest value that was set in public or for this audience, or else nothing."""
    home = None if key.is_global else conversation.pk
    public = EVERYONE if key.is_global else conversation.audience
    # One query for each audience, because only then is the newest row the first in the index.
    rows = [
        row
        for each in {public, audience}
        for row in _find_newest(conversation.adventure_id, home, each, key.name)
    ]
    return max(rows, key=lambda row: row.pk).value if rows else ""


def read_changes(turn: Turn) -> dict[Key, str]:
    """Return what one turn set, whether or not it is on the path."""
    rows = Variable.objects.filter(turn=turn)
    return {Key(row.name, row.conversation_id is None): row.value for row in rows}


def read_all(conversation: Conversation) -> dict[str, str]:
    """Return a conversation's own variables, less those of whispers. It reads every change."""
    rows = Variable.objects.filter(
        _COUNTS, conversation=conversation, audience=conversation.audience
    )
    newest = rows.values("name").annotate(newest=Max("pk")).values("newest")
    return dict(Variable.objects.filter(pk__in=newest).order_by("pk").values_list("name", "value"))


@prepared
def _find_newest(
    adventure_id: UUID, conversation_id: int | None, audience: str, name: str
) -> QuerySet[Variable]:
    rows = Variable.objects.filter(
        _COUNTS, adventure=adventure_id, conversation=conversation_id, audience=audience, name=name
    )
    return rows.order_by("-pk")[:1]


def _build_row(conversation: Conversation, turn: Turn | None, key: Key, value: str) -> Variable:
    return Variable(
        adventure_id=conversation.adventure_id,
        conversation=None if key.is_global else conversation,
        turn=turn,
        audience=(turn or conversation).audience,
        name=key.name,
        value=value,
    )
