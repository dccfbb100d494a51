"""The tables as they were at some set of migrations, which need not be today's."""

from collections.abc import Collection

from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from adventures.exchange.archives.container import TooNew

# An app's label and a migration's name.
MigrationKey = tuple[str, str]


def find_known(migrations: Collection[MigrationKey], *, what: str) -> list[MigrationKey]:
    """Return the migrations as this version's graph has them, or raise `TooNew`."""
    loader = MigrationLoader(None)
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    if unknown := set(migrations) - loader.graph.nodes.keys() - squashed:
        raise TooNew(what, "it has the migration {}.{}".format(*max(unknown)))
    return sorted(loader.graph.nodes.keys() & set(migrations))


def build_models(migrations: list[MigrationKey]) -> dict[str, type[Model]]:
    """Return a model for each table that those migrations leave, by the table's name."""
    apps = MigrationLoader(None).project_state(migrations).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }
