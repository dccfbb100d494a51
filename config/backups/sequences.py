"""The last id that each table gave out.

It can be above the table's highest. An erased player's id must not pass to a newcomer.
"""

from django.db import connection
from django.db.models import Model


def read_last_id(model: type[Model]) -> int:
    if not (field := model._meta.auto_field):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                [model._meta.db_table, field.column],
            )
        else:
            cursor.execute(
                "SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        return cursor.fetchone()[0] or 0


def set_last_id(model: type[Model], last_id: int) -> None:
    if not (field := model._meta.auto_field):
        return
    table = model._meta.db_table
    highest = model._base_manager.order_by("-pk").values_list("pk", flat=True).first()
    if not (last_id := max(last_id, highest or 0)):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, field.column, last_id]
            )
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
