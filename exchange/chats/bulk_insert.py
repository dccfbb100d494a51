"""Insert and update many rows in plain SQL, at a fifth of the cost of `bulk_create`."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

from turns.database import in_batches

# Keeps a statement within the parameters that SQLite and PostgreSQL allow.
STATEMENT_ROWS = 500


def insert_rows(template: Model, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[int]:
    """Insert copies of an unsaved row that differ in the named fields, and return their ids.

    The values must be as the database takes them.
    """
    meta, quote = template._meta, connection.ops.quote_name
    fields = {field.name: field for field in meta.concrete_fields if not field.primary_key}
    varying = [fields.pop(name) for name in names]
    same = [f.get_db_prep_save(getattr(template, f.attname), connection) for f in fields.values()]
    columns = [quote(str(field.column)) for field in (*varying, *fields.values())]
    slots = f"({', '.join(['%s'] * len(columns))})"
    ids: list[int] = []
    with connection.cursor() as cursor:
        for batch in in_batches(rows, STATEMENT_ROWS):
            cursor.execute(
                f"INSERT INTO {quote(meta.db_table)} ({', '.join(columns)}) "
                f"VALUES {', '.join([slots] * len(batch))} RETURNING id",
                [value for row in batch for value in (*row, *same)],
            )
            # Ids rise in the order of insertion, whatever order they come back in.
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def update_rows(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Set columns of rows, each given as their values and then its id."""
    quote = connection.ops.quote_name
    changes = ", ".join(f"{quote(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s", rows
        )
