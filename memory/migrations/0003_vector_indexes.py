from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def create_indexes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """An HNSW index holds vectors of one size, so each common size gets its own."""
    if schema_editor.connection.vendor != "postgresql":
        return
    for size in (384, 768, 1024):
        schema_editor.execute(
            f"CREATE INDEX nearest_of_{size} ON memory_embedding "
            f"USING hnsw ((vector::halfvec({size})) halfvec_ip_ops) "
            f"WHERE vector_dims(vector) = {size}"
        )


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_initial")]
    operations = [migrations.RunPython(create_indexes, migrations.RunPython.noop)]
