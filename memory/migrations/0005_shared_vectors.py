from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# SQLite drops these when a migration rebuilds the table, so such a migration must create them again.
TRIGGERS = (
    """
    CREATE TRIGGER share_vector AFTER INSERT ON memory_embedding
    WHEN EXISTS (SELECT 1 FROM memory_embedding WHERE digest = new.digest AND id < new.id)
    BEGIN
        UPDATE memory_embedding SET vector = x'' WHERE id = new.id;
    END
    """,
    """
    CREATE TRIGGER pass_vector_on AFTER DELETE ON memory_embedding WHEN old.vector != x''
    BEGIN
        UPDATE memory_embedding SET vector = old.vector
        WHERE id = (SELECT min(id) FROM memory_embedding WHERE digest = old.digest)
            AND vector = x'';
    END
    """,
)
UNSHARE = (
    "DROP TRIGGER share_vector",
    "DROP TRIGGER pass_vector_on",
    """
    UPDATE memory_embedding SET vector = (
        SELECT holder.vector FROM memory_embedding holder
        WHERE holder.digest = memory_embedding.digest ORDER BY holder.id LIMIT 1
    ) WHERE vector = x''
    """,
)


def share_vectors(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """PostgreSQL's index needs a vector in every row, so only SQLite shares them."""
    for sql in TRIGGERS if schema_editor.connection.vendor == "sqlite" else ():
        schema_editor.execute(sql)


def unshare_vectors(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for sql in UNSHARE if schema_editor.connection.vendor == "sqlite" else ():
        schema_editor.execute(sql)


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_linked_players")]
    operations = [migrations.RunPython(share_vectors, unshare_vectors)]
