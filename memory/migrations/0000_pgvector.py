from django.apps.registry import Apps
from django.core.management import CommandError
from django.db import DatabaseError, migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# The first version with iterative index scans.
OLDEST_PGVECTOR = (0, 8)


def create_extension(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor != "postgresql":
        return
    advice = (
        "Hearsay needs pgvector 0.8 or later on PostgreSQL. Install it on the database server, and "
        "have a superuser run CREATE EXTENSION vector (or ALTER EXTENSION vector UPDATE) in this "
        "database."
    )
    with schema_editor.connection.cursor() as cursor:
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError as error:
            cause = str(error).partition("\n")[0]
            raise CommandError(f"{advice} The server said: {cause}") from error
        cursor.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        [version] = cursor.fetchone()
    if tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        raise CommandError(f"{advice} It has {version}.")


class Migration(migrations.Migration):
    operations = [migrations.RunPython(create_extension, migrations.RunPython.noop)]
