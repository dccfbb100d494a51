"""Copy rows to another adventure, and point their foreign keys at the copies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import ForeignKey, Model, QuerySet

from turns.audience import EVERYONE
from turns.database import in_batches

COPY_ROWS = 100

M = TypeVar("M", bound=Model)


class Copier:
    """Copies table by table. A row is skipped if it points at a skipped row."""

    def __init__(self) -> None:
        self.ids: dict[type[Model], dict[Any, Any]] = defaultdict(dict)
        self.audiences: dict[str, str] = {EVERYONE: EVERYONE}

    def copy(
        self,
        rows: QuerySet[M],
        *,
        only: Iterable[Any] | None = None,
        change: Callable[[M], None] | None = None,
        then: Callable[[list[M]], None] | None = None,
        audiences: Mapping[str, str] | None = None,
    ) -> None:
        """Copy `rows`, or `only` those of them, in short transactions.

        `change` sees each row before its links are moved, and `then` each batch once it is stored.
        `audiences` replaces `self.audiences` for this call.
        """
        model = rows.model
        links = [
            field
            for field in model._meta.concrete_fields
            if isinstance(field, ForeignKey) and field.related_model in self.ids.keys() - {model}
        ]
        copied = self.ids[model]
        ids = sorted(rows.values_list("pk", flat=True) if only is None else only)
        for batch in in_batches(ids, COPY_ROWS):
            copies = {}
            for row in model._default_manager.filter(pk__in=batch).order_by("pk"):
                original_id = row.pk
                if change:
                    change(row)
                if self._repoint(row, links, audiences or self.audiences):
                    copies[original_id] = row
            with transaction.atomic():
                stored = model._default_manager.bulk_create(copies.values())
                if then:
                    then(stored)
            copied.update((original_id, row.pk) for original_id, row in copies.items())

    def _repoint(self, row: Model, links: list[ForeignKey], audiences: Mapping[str, str]) -> bool:
        moves: list[tuple[str, Mapping[Any, Any]]] = [
            (link.attname, self.ids[link.related_model]) for link in links
        ]
        if "audience" in vars(row):
            moves.append(("audience", audiences))
        for attribute, copies in moves:
            if (original := getattr(row, attribute)) is not None:
                if original not in copies:
                    return False
                setattr(row, attribute, copies[original])
        if row._meta.auto_field:
            row.pk = None
        return True
